/* Having each end listen, or take its buffer. */
#include "api/sweep/leader.h"
#include "base/json_values.h"
#include "host/secret.h"

static json_t *end_json(const gp_sweep *sweep, size_t node, size_t rail, const char *token)
{
    const struct survey *survey = &sweep->survey;
    if (sweep->options.transport == SWEEP_OVER_MPI)
        return json_pack("{si}", "gpu_number", (int)(survey->is_one_machine ? node : rail));
    const struct post *post = &sweep->crews[node].posts[rail];
    uint64_t port = sweep->options.port + rail;
    return json_pack("{so so so si ss si}", "nic",
                     json_text(survey->rails.at[rail]->ends[node].nic), "address",
                     json_text(post->address), "gpu", json_text(post->gpu), "transport",
                     sweep->options.transport, "token", token, "port",
                     sweep->options.port && !survey->is_one_machine ? (int)port : 0);
}

static bool is_to_open(const gp_sweep *sweep, size_t node, size_t rail, int rank)
{
    const struct rail_end *end = &sweep->survey.rails.at[rail]->ends[node];
    return end->rank == rank && !end->fault && !sweep->survey.nodes.at[node]->is_away;
}

bool order_openings(gp_sweep *sweep, gp_error *error)
{
    const char *token = secret_new(sweep->step_arena, TOKEN_LENGTH, error);
    for (size_t node = 0; token && node < sweep->survey.nodes.count; node++)
        FOR_EACH (rank, sweep->crews[node].ranks) {
            json_t *ends = json_array();
            bool has_end = false;
            for (size_t rail = 0; rail < sweep->survey.rails.count; rail++) {
                bool is_own = is_to_open(sweep, node, rail, rank);
                ends = json_append(ends, is_own ? end_json(sweep, node, rail, token) : json_null());
                has_end |= is_own;
            }
            if (has_end)
                sweep->ranks.at[rank].order =
                    order_text(sweep, json_pack("{ss so}", "do", "open", "ends", ends),
                               sweep->options.transport == SWEEP_OVER_MPI);
            else
                json_decref(ends);
        }
    return token;
}

static void hear_opening(gp_sweep *sweep, struct arena *scratch, size_t node, int rank)
{
    const json_t *ends = json_object_get(hear_rank(sweep, scratch, node, rank), "ends");
    FOR_EACH (rail, sweep->survey.rails) {
        const json_t *end = json_array_get(ends, rail_index);
        if (!is_to_open(sweep, node, rail_index, rank))
            continue;
        rail->ends[node].fault = json_clean_text(sweep->arena, end, "fault");
        if (sweep->crews[node].posts)
            sweep->crews[node].posts[rail_index].port =
                (uint16_t)json_integer_value(json_object_get(end, "port"));
    }
    arena_clear(scratch);
}

bool hear_openings(gp_sweep *sweep, gp_error *error)
{
    const struct survey *survey = &sweep->survey;
    struct arena *scratch = arena_scratch(sweep->step_arena);
    const char *name = NULL, *why = NULL;
    for (size_t node = 0; node < survey->nodes.count; node++)
        FOR_EACH (rank, sweep->crews[node].ranks)
            if (sweep->ranks.at[rank].order)
                hear_opening(sweep, scratch, node, rank);
    FOR_EACH (rail, survey->rails)
        FOR_EACH (node, survey->nodes) {
            const char *fault = node->is_away ? node->silence : rail->ends[node_index].fault;
            if (!node->is_away && !fault)
                return true;
            name = why ? name : node->name;
            why = why ? why : fault;
        }
    return fail_usage(error, "no node can take part; on %s, %s", name,
                      why ? why : "there are fewer ranks than the sweep began with");
}
