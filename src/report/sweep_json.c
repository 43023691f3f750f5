/* A sweep for programs: JSON, CSV and a list of hosts. */
#include "base/host_ranges.h"
#include "report/csv.h"
#include "report/json.h"
#include "report/sweeps.h"

#include <math.h>
#include <string.h>

#define BYTES_OF_A_MEASUREMENT 190 /* without its texts */

static int rank_of(const struct survey *survey, int rail, int node)
{
    return !known(node)  ? UNKNOWN
           : known(rail) ? survey->rails.at[rail]->ends[node].rank
                         : survey->nodes.at[node]->rank;
}

static json_t *suspect_json(const struct survey *survey, const struct suspect *suspect)
{
    const struct survey_node *node = known(suspect->node) ? survey->nodes.at[suspect->node] : NULL;
    const struct rail *rail = known(suspect->rail) ? survey->rails.at[suspect->rail] : NULL;
    const struct json_member members[] = {
        {"kind", json_text(suspect_kind_names[suspect->kind])},
        {"name", json_text(suspect->name)},
        {"problem", json_text(problem_names[suspect->problem])},
        {"rank", json_fact(rank_of(survey, suspect->rail, suspect->node))},
        {"host", json_text(node ? node->host : NULL)},
        {"rail", json_fact(suspect->rail)},
        {"nic", json_text(node && rail ? rail->ends[suspect->node].nic : NULL)},
        {"partner", json_fact(rank_of(survey, suspect->rail, suspect->partner))},
        {"gbps", json_measure(suspect->gbps)},
        {"expected_gbps", json_measure(suspect->expected_gbps)},
        {"message", json_text(suspect->message)},
        {"fix", json_text(suspect->fix)}};
    return json_members(members, COUNT_OF(members));
}

static json_t *rail_json(const struct standing *standing)
{
    const struct json_member members[] = {
        {"name", json_text(standing->rail->name)},
        {"rounds", json_integer(standing->rail->rounds)},
        {"typical_gbps", json_measure(standing->typical_gbps)},
        {"slow_below_gbps", json_measure(standing->mark_gbps > 0 ? standing->mark_gbps : NAN)},
        {"ceiling_gbps", json_measure(standing->ceiling_gbps)},
        {"typical_latency_us", json_measure(standing->typical_latency_us)}};
    return json_members(members, COUNT_OF(members));
}

static json_t *node_json(const struct diagnosis *diagnosis, size_t index)
{
    const struct survey_node *node = diagnosis->survey->nodes.at[index];
    json_t *nics = json_array();
    FOR_EACH (rail, diagnosis->survey->rails) {
        const struct end_standing *end = &diagnosis->standings[rail_index].ends[index];
        nics = json_append(nics, json_pack("{so so so so}", "nic", json_text(rail->ends[index].nic),
                                           "send_gbps", json_measure(end->best_gbps[WAY_OUT]),
                                           "receive_gbps", json_measure(end->best_gbps[WAY_IN]),
                                           "latency_us", json_measure(end->best_latency_us)));
    }
    return json_pack("{ss ss so so}", "name", node->name, "host", node->host, "rank",
                     json_fact(node->rank), "rails", nics);
}

static json_t *measurement_json(const struct survey *survey, size_t rail,
                                const struct measurement *one)
{
    const struct rail_end *ends = survey->rails.at[rail]->ends;
    const struct json_member members[] = {
        {"round", json_integer(one->round + 1)},
        {"rail", json_integer((json_int_t)rail)},
        {"from", json_fact(ends[one->from].rank)},
        {"to", json_fact(ends[one->to].rank)},
        {"from_node", json_text(survey->nodes.at[one->from]->name)},
        {"to_node", json_text(survey->nodes.at[one->to]->name)},
        {"gbps", json_measure(one->gbps)},
        {"latency_us", json_measure(one->latency_us)},
        {"ceiling_gbps", json_measure(one->ceiling_gbps)},
        {"error", json_text(one->error)}};
    return json_members(members, COUNT_OF(members));
}

static size_t room_for_measurements(const struct survey *survey)
{
    size_t bytes = 0;
    FOR_EACH (rail, survey->rails)
        FOR_EACH (one, rail->measurements)
            bytes += BYTES_OF_A_MEASUREMENT + strlen(survey->nodes.at[one.from]->name) +
                     strlen(survey->nodes.at[one.to]->name) + (one.error ? strlen(one.error) : 0);
    return bytes;
}

const char *sweep_json(struct arena *arena, const struct diagnosis *diagnosis)
{
    const struct survey *survey = diagnosis->survey;
    string_list excluded = excluded_hosts(arena, diagnosis);
    struct document document = document_new(arena);
    document_open_array(&document, "suspects");
    FOR_EACH (suspect, diagnosis->suspects)
        document_add(&document, NULL, suspect_json(survey, &suspect));
    document_close(&document);
    document_add(&document, "exclude", json_strings(excluded));
    document_add(&document, "finished", json_boolean(diagnosis->is_finished));
    document_add(&document, "time", json_text(survey->time));
    document_add(&document, "transport", json_text(survey->transport));
    document_add(&document, "memory", json_text(survey->memory));
    document_add(&document, "rounds", json_integer(survey_rounds(survey)));
    document_add(&document, "notes", json_strings(diagnosis->notes));
    document_open_array(&document, "rails");
    for (size_t i = 0; i < survey->rails.count; i++)
        document_add(&document, NULL, rail_json(&diagnosis->standings[i]));
    document_close(&document);
    document_open_array(&document, "nodes");
    for (size_t i = 0; i < survey->nodes.count; i++)
        document_add(&document, NULL, node_json(diagnosis, i));
    document_close(&document);
    document_open_array(&document, "measurements");
    /* At once: growing by doubling would hold three times as much. */
    strbuf_reserve(&document.out, room_for_measurements(survey));
    FOR_EACH (rail, survey->rails)
        FOR_EACH (one, rail->measurements)
            document_add(&document, NULL, measurement_json(survey, rail_index, &one));
    document_close(&document);
    return document_finish(&document);
}

static void add_end(struct strbuf *out, const struct survey *survey, const struct rail *rail,
                    size_t node)
{
    const struct rail_end *end = &rail->ends[node];
    if (known(end->rank))
        strbuf_printf(out, "%d", end->rank);
    strbuf_puts(out, ",");
    csv_text(out, survey->nodes.at[node]->name);
    strbuf_puts(out, ",");
    csv_text(out, end->nic ? end->nic : "");
    strbuf_puts(out, ",");
}

const char *sweep_csv(struct arena *arena, const struct diagnosis *diagnosis)
{
    const struct survey *survey = diagnosis->survey;
    struct strbuf out = strbuf_new(arena);
    strbuf_puts(&out, "round,rail,from,from_node,from_nic,to,to_node,to_nic,gbps,latency_us,"
                      "ceiling_gbps,error\n");
    FOR_EACH (rail, survey->rails)
        FOR_EACH (one, rail->measurements) {
            const double figures[] = {one.gbps, one.latency_us, one.ceiling_gbps};
            strbuf_printf(&out, "%u,%zu,", one.round + 1, rail_index);
            add_end(&out, survey, rail, one.from);
            add_end(&out, survey, rail, one.to);
            for (size_t i = 0; i < COUNT_OF(figures); i++) {
                if (!isnan(figures[i]))
                    strbuf_printf(&out, "%.6g", figures[i]);
                strbuf_puts(&out, ",");
            }
            csv_text(&out, one.error ? one.error : "");
            strbuf_puts(&out, "\n");
        }
    return out.text;
}

const char *sweep_exclusions(struct arena *arena, const struct diagnosis *diagnosis)
{
    string_list hosts = excluded_hosts(arena, diagnosis);
    return hosts.count ? arena_printf(arena, "%s\n", host_ranges(arena, hosts)) : "";
}
