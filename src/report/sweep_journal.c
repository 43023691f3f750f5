#include "base/json_values.h"
#include "report/sweeps.h"

json_t *json_choices(choice_list choices)
{
    json_t *json = json_object();
    FOR_EACH (choice, choices)
        json = json_put(json, choice.name, json_string(choice.value));
    return json;
}

static void add_line(struct strbuf *out, struct arena *scratch, json_t *json)
{
    strbuf_puts(out, json_line(scratch, json));
    strbuf_puts(out, "\n");
    arena_clear(scratch);
}

static json_t *node_json(const struct survey *survey, size_t index)
{
    const struct survey_node *node = survey->nodes.at[index];
    json_t *ends = json_array();
    FOR_EACH (rail, survey->rails) {
        const struct rail_end *end = &rail->ends[index];
        ends = json_append(ends, json_pack("{so so so so}", "nic", json_text(end->nic), "names",
                                           json_strings(end->names), "rank", json_fact(end->rank),
                                           "fault", json_text(end->fault)));
    }
    return json_pack("{ss ss so so sb so}", "node", node->name, "host", node->host, "rank",
                     json_fact(node->rank), "silence", json_text(node->silence), "away",
                     node->is_away, "ends", ends);
}

void sweep_journal_round(struct strbuf *out, const struct survey *survey,
                         const struct round_news *news)
{
    struct arena *scratch = arena_scratch(out->arena);
    json_t *rows = json_array(), *silent = json_array();
    for (size_t i = news->first; i < news->end; i++) {
        const struct measurement *one = &survey->rails.at[news->rail]->measurements.at[i];
        rows = json_append(rows, json_pack("[ii ooo o]", (int)one->from, (int)one->to,
                                           json_measure(one->gbps), json_measure(one->latency_us),
                                           json_measure(one->ceiling_gbps), json_text(one->error)));
    }
    FOR_EACH (node, news->silent)
        silent = json_append(silent, json_pack("[is]", (int)node, survey->nodes.at[node]->silence));
    add_line(out, scratch,
             json_pack("{si si so so so}", "round", (int)news->round + 1, "rail", (int)news->rail,
                       "measurements", rows, "silent", silent, "notes", json_strings(news->notes)));
}

struct strbuf sweep_journal_whole(struct arena *arena, const struct survey *survey,
                                  choice_list settings)
{
    struct strbuf out = strbuf_new(arena);
    struct arena *scratch = arena_scratch(arena);
    string_list rails = {0};
    FOR_EACH (rail, survey->rails)
        VEC_PUSH(arena, rails, rail->name);
    add_line(&out, scratch,
             json_pack("{si so so sb si so so}", JOURNAL_KEY, JOURNAL_VERSION, "time",
                       json_text(survey->time), "settings", json_choices(settings), "one_machine",
                       survey->is_one_machine, "nodes", (int)survey->nodes.count, "rails",
                       json_strings(rails), "notes", json_strings(survey->notes)));
    for (size_t i = 0; i < survey->nodes.count; i++)
        add_line(&out, scratch, node_json(survey, i));
    FOR_EACH (rail, survey->rails)
        for (struct round_news news = {.rail = rail_index}; news.round < rail->rounds;
             news.round++) {
            for (news.first = news.end; news.end < rail->measurements.count &&
                                        rail->measurements.at[news.end].round == news.round;)
                news.end++;
            sweep_journal_round(&out, survey, &news);
        }
    return out;
}
