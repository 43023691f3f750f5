/* The hosts that a name or a list of ranges stands for. */
#include "base/text.h"
#include "fabric/audit.h"

#include <string.h>

struct gathering {
    struct arena *arena;
    const struct fabric *fabric;
    struct span *span;
    int side;
    int *sides; /* by a station's index: 0 for neither, or 1 more than its side */
    gp_error *error;
};

static bool add_adapter(struct gathering *gathering, struct station *adapter)
{
    int *side = &gathering->sides[adapter->index];
    if (*side == 1 + !gathering->side)
        return fail_usage(gathering->error, "%s is on both sides", adapter->name);
    if (!*side)
        VEC_PUSH(gathering->arena, gathering->span->adapters[gathering->side], adapter);
    *side = 1 + gathering->side;
    return true;
}

static bool refuse_name(const struct gathering *gathering, const char *name)
{
    string_list names = {0};
    FOR_EACH (host, gathering->fabric->hosts)
        VEC_PUSH(gathering->arena, names, host->name);
    return fail_input(gathering->error, ((struct place){gathering->fabric->file, 0}),
                      "no host is named '%s'%s", text_clean(gathering->arena, name),
                      text_suggest(gathering->arena, name, names));
}

static bool add_name(struct gathering *gathering, const char *name)
{
    struct arena *arena = gathering->arena;
    const struct map *hosts = &gathering->fabric->hosts_by_name;
    const struct host_group *host = map_get(hosts, lowered(arena, name));
    const char *space = host ? NULL : strrchr(name, ' ');
    bool is_found = false, is_counted = false;
    if (space)
        host = map_get(hosts, lowered(arena, arena_strndup(arena, name, (size_t)(space - name))));
    for (size_t i = 0; host && i < host->adapters.count; i++) {
        is_counted |= gathering->sides[host->adapters.at[i]->index] == 1 + gathering->side;
        if (space && !text_equal_nocase(host->adapters.at[i]->adapter, space + 1))
            continue;
        if (!add_adapter(gathering, host->adapters.at[i]))
            return false;
        is_found = true;
    }
    gathering->span->hosts[gathering->side] += !is_counted;
    return is_found || refuse_name(gathering, name);
}

/* Expands the first bracket, and leaves the others to the next call. */
static bool add_pattern(struct gathering *gathering, const char *pattern)
{
    const char *open = strchr(pattern, '['), *close = open ? strchr(open, ']') : NULL;
    if (!open)
        return add_name(gathering, pattern);
    for (const char *at = open; at != close;) {
        const char *digits = ++at;
        int first = 0, last = 0;
        bool is_number = close && scan_int(&at, &first);
        int width = (int)(at - digits);
        last = first;
        if (!is_number || (scan_literal(&at, "-") && !scan_int(&at, &last)) || last < first ||
            (*at != ',' && at != close))
            return fail_usage(gathering->error, "'%s' is no range such as gpu[001-004,009]",
                              text_clean(gathering->arena, pattern));
        for (int64_t number = first; number <= last; number++)
            if (!add_pattern(gathering,
                             arena_printf(gathering->arena, "%.*s%0*d%s", (int)(open - pattern),
                                          pattern, width, (int)number, close + 1)))
                return false;
    }
    return true;
}

static bool add_list(struct gathering *gathering, const char *list)
{
    int depth = 0;
    for (const char *at = list, *start = list;; at++) {
        depth += (*at == '[') - (*at == ']');
        if (*at && (*at != ',' || depth))
            continue;
        if (!add_pattern(gathering, text_clean_n(gathering->arena, start, (size_t)(at - start))))
            return false;
        if (!*at)
            return true;
        start = at + 1;
    }
}

const struct span *span_between(struct arena *arena, const struct fabric *fabric, const char *from,
                                const char *to, gp_error *error)
{
    struct span *span = NEW(arena, struct span);
    struct gathering gathering = {
        arena, fabric, span, 0, NEW_ARRAY(arena, int, fabric->stations.count), error};
    for (; gathering.side < 2; gathering.side++)
        if (!add_list(&gathering,
                      span->names[gathering.side] = text_clean(arena, gathering.side ? to : from)))
            return NULL;
    span_measure(arena, fabric, span);
    return span;
}
