/* One round on one rail: the orders for its pairs, and what they measured. */
#include "api/sweep/leader.h"
#include "base/json_values.h"

#include <math.h>

/* One queue pair may not fill a fast port, and one TCP stream seldom passes this rate. */
#define USUAL_RDMA_STREAMS 2
#define GBPS_OF_A_STREAM 12.5
#define MOST_USUAL_STREAMS 16

#define TIMEOUTS_TO_ANSWER 2
#define SILENCES_OF_A_LOST_LEADER 3

static int streams_between(const gp_sweep *sweep, const struct post *a, const struct post *b)
{
    if (sweep->options.streams)
        return (int)sweep->options.streams;
    if (sweep->options.transport == TRANSPORT_RDMA)
        return USUAL_RDMA_STREAMS;
    return (int)fmin(fmax(ceil(fmax(a->gbps, b->gbps) / GBPS_OF_A_STREAM), 1), MOST_USUAL_STREAMS);
}

static void order_exchange(gp_sweep *sweep, int rank, int partner, bool leads)
{
    sweep->ranks.at[rank].order =
        order_text(sweep,
                   json_pack("{ss si sb sI}", "do", "measure", "partner", partner, "leads", leads,
                             "serial", (json_int_t)sweep->serial),
                   false);
}

static void order_match(gp_sweep *sweep, struct match match)
{
    const struct rail_end *ends = sweep->survey.rails.at[sweep->rail]->ends;
    int caller = ends[match.caller].rank, partner = ends[match.partner].rank;
    if (sweep->options.transport == SWEEP_OVER_MPI) {
        order_exchange(sweep, caller, partner, true);
        order_exchange(sweep, partner, caller, false);
        return;
    }
    const struct post *near = &sweep->crews[match.caller].posts[sweep->rail],
                      *far = &sweep->crews[match.partner].posts[sweep->rail];
    sweep->ranks.at[caller].order =
        order_text(sweep,
                   json_pack("{ss si so si si}", "do", "measure", "rail", (int)sweep->rail,
                             "address", json_text(far->address), "port", (int)far->port, "streams",
                             streams_between(sweep, near, far)),
                   false);
}

/* The rail that is furthest behind goes next, so that a sweep cut short has seen them all. */
bool order_round(gp_sweep *sweep)
{
    const struct survey *survey = &sweep->survey;
    struct arena *scratch = arena_scratch(sweep->step_arena);
    const struct rail *next = NULL;
    FOR_EACH (rail, survey->rails) {
        match_list matches;
        if ((!next || rail->rounds < next->rounds) &&
            schedule_round(scratch, survey, rail, &matches)) {
            next = rail;
            sweep->rail = rail_index;
            sweep->matches = (match_list){0};
            FOR_EACH (match, matches)
                VEC_PUSH(sweep->step_arena, sweep->matches, match);
        }
        arena_clear(scratch);
    }
    if (!next)
        return false;
    FOR_EACH (match, sweep->matches)
        order_match(sweep, match);
    sweep->step = (gp_sweep_step){
        next->name, next->rounds, survey_full_rounds(survey), sweep->matches.count,
        sweep_pair_limit(&sweep->options) + TIMEOUTS_TO_ANSWER * sweep->options.timeout};
    return true;
}

static void record_way(gp_sweep *sweep, const json_t *answer, const char *way, uint32_t from,
                       uint32_t to)
{
    const json_t *reading = json_object_get(answer, way);
    struct measurement one = {from,
                              to,
                              sweep->step.round,
                              (float)json_figure(reading, "gbps"),
                              (float)json_figure(answer, "latency"),
                              (float)json_figure(reading, "ceiling"),
                              json_clean_text(sweep->arena, reading, "error")};
    if (!one.error && !(one.gbps > 0))
        one.error = "its rank gave no rate";
    rail_record(&sweep->survey, sweep->survey.rails.at[sweep->rail], one);
}

static const json_t *hear_end(gp_sweep *sweep, struct arena *scratch, uint32_t node,
                              struct round_news *news, bool *has_contact)
{
    int rank = sweep->survey.rails.at[sweep->rail]->ends[node].rank;
    if (!sweep->ranks.at[rank].order)
        return NULL;
    const json_t *answer = hear_rank(sweep, scratch, node, rank);
    if (!answer)
        VEC_PUSH(sweep->step_arena, news->silent, node);
    *has_contact |= answer && sweep->survey.nodes.at[node]->rank != 0;
    return answer;
}

/* When nobody answers any more, it is more likely rank 0 that is cut off than all the others. */
static bool leader_is_lost(gp_sweep *sweep, const struct round_news *news, bool has_contact)
{
    const struct survey *survey = &sweep->survey;
    size_t others = 0;
    if (has_contact)
        sweep->unheard.count = 0;
    FOR_EACH (node, news->silent)
        if (!has_contact)
            VEC_PUSH(sweep->arena, sweep->unheard, node);
    FOR_EACH (node, survey->nodes)
        others += !node->is_away && node->rank != 0;
    if (sweep->unheard.count < (others ? SILENCES_OF_A_LOST_LEADER : 2))
        return false;
    FOR_EACH (node, sweep->unheard) {
        survey->nodes.at[node]->silence = NULL;
        survey->nodes.at[node]->is_away = false;
    }
    FOR_EACH (node, survey->nodes)
        if (node->rank == 0)
            node->silence = arena_printf(
                sweep->arena, "it led the sweep, and in round %u no other node answered it",
                news->round + 1);
    return true;
}

bool hear_round(gp_sweep *sweep)
{
    bool has_contact = false;
    struct rail *rail = sweep->survey.rails.at[sweep->rail];
    struct arena *scratch = arena_scratch(sweep->step_arena);
    struct round_news news = {sweep->rail, rail->rounds, .first = rail->measurements.count};
    FOR_EACH (match, sweep->matches) {
        const json_t *answer = hear_end(sweep, scratch, match.caller, &news, &has_contact);
        string_list notes = json_clean_texts(scratch, answer, "notes");
        hear_end(sweep, scratch, match.partner, &news, &has_contact);
        if (answer) {
            record_way(sweep, answer, "out", match.caller, match.partner);
            record_way(sweep, answer, "in", match.partner, match.caller);
        }
        FOR_EACH (note, notes)
            if (survey_note(&sweep->survey, note))
                VEC_PUSH(sweep->step_arena, news.notes, arena_strdup(sweep->step_arena, note));
        arena_clear(scratch);
    }
    news.end = rail->measurements.count;
    rail->rounds++;
    bool is_lost = leader_is_lost(sweep, &news, has_contact);
    folder_save_round(sweep, is_lost ? NULL : &news);
    return !is_lost;
}
