#include "sweep/diagnosis.h"

#include "base/text.h"
#include "sweep/schedule.h"

#include <math.h>

const char *const suspect_kind_names[] = {"rail", "switch", "cable", "node", "nic", "pair"};
const char *const problem_names[] = {"silent", "down",    "failed",
                                     "slow",   "latency", "below-ceiling"};

void accuse(struct diagnosis *diagnosis, struct suspect suspect)
{
    suspect.order = diagnosis->suspects.count;
    VEC_PUSH(diagnosis->arena, diagnosis->suspects, suspect);
}

const char *rail_end_title(struct arena *arena, const struct survey *survey, size_t rail,
                           size_t node)
{
    const struct rail *whole = survey->rails.at[rail];
    const char *name = survey->nodes.at[node]->name, *nic = whole->ends[node].nic;
    return survey->rails.count > 1 ? arena_printf(arena, "%s %s", name, nic ? nic : whole->name)
                                   : name;
}

static void note_noise(struct diagnosis *diagnosis, const struct standing *standing)
{
    double percent = round(100 * standing->tolerance);
    if (percent > (double)diagnosis->survey->terms.tolerance_percent && standing->mark_gbps > 0)
        VEC_PUSH(
            diagnosis->arena, diagnosis->notes,
            arena_printf(diagnosis->arena,
                         "rates on %s scatter, so only what is more than %.0f%% slow is named; "
                         "a longer -t may steady them",
                         standing->rail->name, percent));
}

static void count_unjudged(struct diagnosis *diagnosis, const struct standing *standing)
{
    for (size_t i = 0; i < diagnosis->survey->nodes.count; i++)
        diagnosis->unjudged += standing->ends[i].state == END_DOUBTED &&
                               !diagnosis->is_excluded[i] && !standing->rail->ends[i].fault;
}

static int by_weight(const void *left, const void *right)
{
    const struct suspect *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->problem != b->problem)
        return a->problem < b->problem ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

const struct diagnosis *diagnose_survey(struct arena *arena, const struct survey *survey)
{
    struct arena *scratch = arena_scratch(arena);
    struct diagnosis *diagnosis = NEW(arena, struct diagnosis);
    *diagnosis = (struct diagnosis){
        arena, survey, NEW_ARRAY(arena, struct standing, survey->rails.count),
        .is_excluded = NEW_ARRAY(arena, bool, survey->nodes.count), .is_finished = true};
    FOR_EACH (note, survey->notes)
        VEC_PUSH(arena, diagnosis->notes, note);
    FOR_EACH (rail, survey->rails) {
        diagnosis->is_finished &= !schedule_round(scratch, survey, rail, &(match_list){0});
        arena_clear(scratch);
        diagnosis->standings[rail_index] = standing_of(arena, survey, rail);
    }
    blame_ends(diagnosis);
    for (size_t rail = 0; rail < survey->rails.count; rail++) {
        if (blame_rail(diagnosis, rail))
            continue;
        blame_paths(diagnosis, rail);
        note_noise(diagnosis, &diagnosis->standings[rail]);
        count_unjudged(diagnosis, &diagnosis->standings[rail]);
    }
    VEC_SORT(diagnosis->suspects, by_weight);
    return diagnosis;
}

gp_outcome diagnosis_outcome(const struct diagnosis *diagnosis)
{
    return diagnosis->suspects.count                        ? GP_OUTCOME_FAILED
           : diagnosis->is_finished && !diagnosis->unjudged ? GP_OUTCOME_OK
                                                            : GP_OUTCOME_INCOMPLETE;
}

/* The list is pasted into commands, and no real host's name has any other character. */
static const char *shell_word(struct arena *arena, const char *host)
{
    char *word = arena_strdup(arena, host);
    for (char *at = word; *at; at++)
        if (!is_alphanumeric(*at) && *at != '.' && *at != '-')
            *at = '_';
    return word;
}

string_list excluded_hosts(struct arena *arena, const struct diagnosis *diagnosis)
{
    string_list hosts = {0};
    struct map listed = {0};
    FOR_EACH (node, diagnosis->survey->nodes)
        if (diagnosis->is_excluded[node_index] && !map_get(&listed, node->host)) {
            map_put(arena, &listed, node->host, node);
            VEC_PUSH(arena, hosts, shell_word(arena, node->host));
        }
    string_list_sort(&hosts);
    return hosts;
}
