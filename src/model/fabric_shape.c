/* What follows from a fabric's cables: its hosts and its tiers. */
#include "base/text.h"
#include "model/fabric.h"

#include <string.h>

/* A spine may carry a manager or two. It is told by its neighbours having this many times more. */
#define MORE_HOSTS_BELOW 4

static bool is_inside_a_switch(const struct station *station)
{
    return !station->is_switch && text_find(station->name, "Aggregation Node");
}

static void detach(struct cable_end end)
{
    struct station *station = end.station;
    size_t kept = 0;
    FOR_EACH (attachment, station->attachments)
        if (attachment.port != end.port)
            station->attachments.at[kept++] = attachment;
    station->attachments.count = kept;
}

static void drop_what_is_internal(struct fabric *fabric)
{
    size_t kept = 0;
    FOR_EACH (cable, fabric->cables) {
        if (is_inside_a_switch(cable->ends[0].station) ||
            is_inside_a_switch(cable->ends[1].station)) {
            detach(cable->ends[0]);
            detach(cable->ends[1]);
        } else {
            fabric->cables.at[kept++] = cable;
        }
    }
    fabric->cables.count = kept;
}

/* A description is by custom "host adapter", unless nothing has replaced the factory's. */
static void join_host(struct fabric *fabric, struct station *station)
{
    struct arena *arena = fabric->arena;
    const char *space = strrchr(station->name, ' ');
    const char *name =
        space ? text_clean_n(arena, station->name, (size_t)(space - station->name)) : station->name;
    bool is_named = *name && !text_find(station->name, "Technologies") &&
                    !text_after(name, "localhost") && !text_equal(name, "(none)");
    const char *key = is_named ? lowered(arena, name) : NULL;
    struct host_group *host = key ? map_get(&fabric->hosts_by_name, key) : NULL;
    if (!host) {
        host = NEW(arena, struct host_group);
        *host = (struct host_group){is_named || !station->guid ? name : station->guid,
                                    .is_named = is_named};
        VEC_PUSH(arena, fabric->hosts, host);
        map_put(arena, &fabric->hosts_by_name, key ? key : host->name, host);
    }
    VEC_PUSH(arena, host->adapters, station);
    station->host = host;
    station->adapter = is_named && space ? space + 1 : NULL;
    fabric->endpoints += station->attachments.count;
}

/* A managed switch describes itself as "MF0;name:model/U1". */
static const char *switch_name(struct arena *arena, const char *description)
{
    const char *name = text_after(description, "MF0;"), *colon = name ? strchr(name, ':') : NULL;
    return colon ? arena_strndup(arena, name, (size_t)(colon - name)) : description;
}

static void title_switches(struct fabric *fabric)
{
    struct arena *arena = fabric->arena;
    struct map firsts = {0}, shared = {0};
    FOR_EACH (station, fabric->switches) {
        station->title = switch_name(arena, station->name);
        map_put(arena, map_get(&firsts, station->title) ? &shared : &firsts, station->title,
                station);
    }
    FOR_EACH (station, fabric->switches)
        if (station->guid && (!*station->title || map_get(&shared, station->title)))
            station->title = arena_printf(arena, "switch %s", station->guid);
}

static bool is_leaf(const struct station *station)
{
    const struct station *first = NULL;
    bool has_several = false;
    FOR_EACH (attachment, station->attachments) {
        const struct station *far = attachment.far;
        if (!far->is_switch || far == station)
            continue;
        if (far->host_cables < MORE_HOSTS_BELOW * station->host_cables)
            return true;
        has_several |= first && far != first;
        first = first ? first : far;
    }
    return station->host_cables && !has_several;
}

static void find_tiers(struct fabric *fabric)
{
    station_list queue = {0};
    FOR_EACH (station, fabric->switches)
        FOR_EACH (attachment, station->attachments)
            station->host_cables += !attachment.far->is_switch;
    FOR_EACH (station, fabric->switches) {
        station->tier = is_leaf(station) ? 1 : UNKNOWN;
        if (station->tier == 1)
            VEC_PUSH(fabric->arena, queue, station);
    }
    FOR_EACH (station, queue) {
        fabric->tiers = station->tier;
        FOR_EACH (attachment, station->attachments) {
            struct station *far = attachment.far;
            if (known(far->tier))
                continue;
            far->tier = station->tier + 1;
            VEC_PUSH(fabric->arena, queue, far);
        }
    }
}

static int by_tier_and_title(const void *left, const void *right)
{
    const struct station *a = *(struct station *const *)left, *b = *(struct station *const *)right;
    if (a->tier != b->tier)
        return (unsigned)a->tier < (unsigned)b->tier ? -1 : 1;
    int order = text_compare_natural(a->title, b->title);
    return order ? order : a->index < b->index ? -1 : 1;
}

void fabric_settle(struct fabric *fabric)
{
    drop_what_is_internal(fabric);
    FOR_EACH (station, fabric->stations)
        if (station->is_switch)
            VEC_PUSH(fabric->arena, fabric->switches, station);
        else if (station->attachments.count)
            join_host(fabric, station);
    title_switches(fabric);
    find_tiers(fabric);
    VEC_SORT(fabric->switches, by_tier_and_title);
}
