/* Finding a survey's NICs in a fabric's dump. */
#include "base/text.h"
#include "sweep/survey.h"

#include <string.h>

#define GUID_DIGITS 16

/* Whether it is written 0xa088c2..., or a088:c203:... 0 for any other text. */
static uint64_t guid_value(const char *text)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t value = 0;
    unsigned count = 0;
    for (text = text_after(text, "0x") ? text + 2 : text; *text; text++) {
        const char *digit = strchr(digits, lower_case(*text));
        if (!digit && *text != ':')
            return 0;
        if (digit) {
            value = value << 4 | (uint64_t)(digit - digits);
            count++;
        }
    }
    return count == GUID_DIGITS ? value : 0;
}

static const struct host_group *find_host(struct arena *arena, const struct fabric *fabric,
                                          const struct survey_node *node)
{
    const char *names[] = {node->name, node->host,
                           arena_strndup(arena, node->host, strcspn(node->host, "."))};
    const struct host_group *host = NULL;
    for (size_t i = 0; !host && i < COUNT_OF(names); i++)
        host = map_get(&fabric->hosts_by_name, lowered(arena, names[i]));
    return host;
}

static const struct station *find_adapter(const struct survey *survey, const struct map *by_guid,
                                          const struct host_group *host, const struct rail_end *end)
{
    FOR_EACH (name, end->names) {
        const struct station *station = map_get_number(by_guid, guid_value(name));
        if (station)
            return station;
    }
    if (!host)
        return NULL;
    FOR_EACH (adapter, host->adapters)
        FOR_EACH (name, end->names)
            if (text_equal_nocase(adapter->adapter, name))
                return adapter;
    return host->adapters.count == 1 && survey->rails.count == 1 ? host->adapters.at[0] : NULL;
}

size_t survey_place(struct survey *survey, const struct fabric *fabric)
{
    struct arena *scratch = arena_scratch(survey->arena);
    struct map by_guid = {0};
    size_t found = 0;
    survey->fabric = fabric;
    FOR_EACH (station, fabric->stations)
        if (!station->is_switch && station->guid && guid_value(station->guid))
            map_put_number(scratch, &by_guid, guid_value(station->guid), station);
    FOR_EACH (node, survey->nodes) {
        const struct host_group *host = find_host(scratch, fabric, node);
        FOR_EACH (rail, survey->rails) {
            struct rail_end *end = &rail->ends[node_index];
            const struct station *adapter = find_adapter(survey, &by_guid, host, end);
            /* Of an adapter with two cables, nothing says which one carried the data. */
            bool is_placed = adapter && adapter->attachments.count == 1 &&
                             adapter->attachments.at[0].far->is_switch;
            end->cable = is_placed ? adapter->attachments.at[0].cable : NULL;
            end->leaf = is_placed ? adapter->attachments.at[0].far : NULL;
            found += is_placed;
        }
    }
    arena_clear(scratch);
    return found;
}
