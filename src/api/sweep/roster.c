/* Which ranks make which node. */
#include "api/sweep/leader.h"
#include "base/text.h"
#include "host/clock.h"

static void set_ranks_apart(gp_sweep *sweep)
{
    FOR_EACH (rank, sweep->ranks)
        sweep->ranks.at[rank_index].node =
            arena_printf(sweep->arena, "%s-rank%zu", rank.node, rank_index);
}

static bool share_one_node(const gp_sweep *sweep)
{
    FOR_EACH (rank, sweep->ranks)
        if (!text_equal(rank.node, sweep->ranks.at[0].node))
            return false;
    return true;
}

static struct crew *crew_for(gp_sweep *sweep, struct map *crews, const struct rank *rank)
{
    struct crew *crew = map_get(crews, rank->node);
    if (crew || sweep->is_resumed)
        return crew;
    struct survey_node *node = NEW(sweep->arena, struct survey_node);
    *node = (struct survey_node){rank->node, .host = rank->host};
    crew = &sweep->crews[sweep->survey.nodes.count];
    VEC_PUSH(sweep->arena, sweep->survey.nodes, node);
    map_put(sweep->step_arena, crews, node->name, crew);
    return crew;
}

static void seat_nodes(gp_sweep *sweep)
{
    struct survey *survey = &sweep->survey;
    size_t absent = 0;
    FOR_EACH (node, survey->nodes) {
        const struct crew *crew = &sweep->crews[node_index];
        node->is_away = !crew->ranks.count;
        node->rank = node->is_away ? UNKNOWN : crew->ranks.at[0];
        absent += node->is_away && !node->silence;
        FOR_EACH (rail, survey->rails) {
            rail->ends[node_index].rank = node->rank;
            rail->ends[node_index].failures = 0;
        }
    }
    if (absent)
        survey_note(survey, arena_printf(sweep->step_arena,
                                         "the sweep was resumed without %zu of its nodes", absent));
}

bool roster_call(gp_sweep *sweep, gp_error *error)
{
    struct survey *survey = &sweep->survey;
    struct map crews = {0};
    if (sweep->ranks.count < 2)
        return fail_usage(error, "a sweep needs two ranks or more; start it with mpirun or srun");
    if (share_one_node(sweep) && (!sweep->is_resumed || survey->is_one_machine)) {
        survey->is_one_machine = true;
        set_ranks_apart(sweep);
        survey_note(survey, "all ranks are on one node, so no network was measured, and their "
                            "speeds are not compared");
    }
    sweep->crews = NEW_ARRAY(sweep->arena, struct crew,
                             sweep->is_resumed ? survey->nodes.count : sweep->ranks.count);
    FOR_EACH (node, survey->nodes)
        map_put(sweep->step_arena, &crews, node->name, &sweep->crews[node_index]);
    FOR_EACH (rank, sweep->ranks) {
        struct crew *crew = crew_for(sweep, &crews, &rank);
        if (!crew)
            return fail(error, GP_ERROR_USAGE, (struct place){sweep->folder, 0},
                        "%s had no part in this sweep; resume it on its own nodes, or start a new "
                        "one without --resume",
                        rank.node);
        VEC_PUSH(sweep->arena, crew->ranks, (int)rank_index);
    }
    if (survey->nodes.count > MOST_NODES)
        return fail(error, GP_ERROR_LIMIT, NOWHERE, "a sweep may have %d nodes", MOST_NODES);
    seat_nodes(sweep);
    survey->time = survey->time ? survey->time : time_now(sweep->arena);
    return true;
}
