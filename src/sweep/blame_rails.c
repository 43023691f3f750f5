/* What is wrong with a rail as a whole. */
#include "base/text.h"
#include "sweep/diagnosis.h"

#include <math.h>

/* Of the usual rail's rate. With fewer rails, none is the usual one. */
#define LAGGARD_SHARE 0.6
#define RAILS_TO_COMPARE 3

void accuse_rail(struct diagnosis *diagnosis, size_t rail, enum problem problem,
                 const char *message, const char *fix)
{
    const struct standing *standing = &diagnosis->standings[rail];
    accuse(diagnosis, (struct suspect){SUSPECT_RAIL, problem, UNKNOWN, UNKNOWN, (int)rail,
                                       standing->rail->name, message, fix, standing->typical_gbps,
                                       .expected_gbps = rail_expected_gbps(standing)});
}

static void blame_if_down(struct diagnosis *diagnosis, size_t rail)
{
    const struct standing *standing = &diagnosis->standings[rail];
    size_t first = 0;
    if (!rail_is_down(standing))
        return;
    while (!standing->rail->ends[first].fault)
        first++;
    accuse_rail(diagnosis, rail, PROBLEM_DOWN,
                arena_printf(diagnosis->arena, "it is down on %zu of %zu nodes. On %s, %s",
                             standing->faults, diagnosis->survey->nodes.count,
                             diagnosis->survey->nodes.at[first]->name,
                             standing->rail->ends[first].fault),
                "look at this rail's switches and subnet manager; if it is not meant to be in use, "
                "name the others with --nic");
}

static bool blame_if_dead(struct diagnosis *diagnosis, size_t rail)
{
    const struct standing *standing = &diagnosis->standings[rail];
    FOR_EACH (couple, standing->couples)
        if (isnan(standing->typical_gbps) && couple.error &&
            !couple_is_explained(standing, &couple)) {
            accuse_rail(diagnosis, rail, PROBLEM_FAILED,
                        arena_printf(diagnosis->arena, "no pair moved any data: %s", couple.error),
                        "try one pair with 'gpupath bench'; see that --nic names the right NICs, "
                        "and that no firewall is in the way (--port)");
            return true;
        }
    return false;
}

static bool blame_if_below_ceiling(struct diagnosis *diagnosis, size_t rail)
{
    const struct survey *survey = diagnosis->survey;
    const struct standing *standing = &diagnosis->standings[rail];
    struct arena *arena = diagnosis->arena;
    bool is_given = survey->terms.expected_gbps > 0;
    double expected = rail_expected_gbps(standing),
           percent = 100 * standing->typical_gbps / expected;
    if (isnan(expected) && !isnan(standing->typical_gbps) && !survey->is_one_machine)
        string_list_add_once(arena, &diagnosis->notes,
                             "no ceiling is known, so a network that is slow everywhere would "
                             "pass; give the rate with --expect");
    if (!(percent < (double)survey->terms.min_percent))
        return false;
    accuse_rail(
        diagnosis, rail, PROBLEM_BELOW_CEILING,
        arena_printf(arena, "slow everywhere: a typical pair runs at %s Gb/s, %.0f%% of the %s %s",
                     figure_text(arena, standing->typical_gbps), floor(percent),
                     is_given ? "expected" : "predicted", figure_text(arena, expected)),
        arena_printf(arena,
                     "measure one pair alone with 'gpupath bench'. If it is fast, the fabric is "
                     "oversubscribed or congested ('gpupath fabric'); if not, the nodes share a "
                     "fault ('gpupath-mpi check')%s",
                     text_equal(survey->transport, "tcp")
                         ? ", or TCP needs more CPUs and streams (-P)"
                         : ""));
    return true;
}

/* A rail that trained down on every node meets its own ceiling. */
static void blame_if_laggard(struct diagnosis *diagnosis, size_t rail)
{
    const struct survey *survey = diagnosis->survey;
    double own = diagnosis->standings[rail].typical_gbps, slowest_of_faster = INFINITY;
    size_t faster = 0;
    for (size_t i = 0; i < survey->rails.count; i++)
        if (own < LAGGARD_SHARE * diagnosis->standings[i].typical_gbps) {
            slowest_of_faster = fmin(slowest_of_faster, diagnosis->standings[i].typical_gbps);
            faster++;
        }
    if (survey->rails.count < RAILS_TO_COMPARE || 2 * faster <= survey->rails.count ||
        survey->is_one_machine)
        return;
    accuse_rail(
        diagnosis, rail, PROBLEM_SLOW,
        arena_printf(diagnosis->arena,
                     "a typical pair runs at %s Gb/s, and on %zu other rails at %s or more",
                     figure_text(diagnosis->arena, own), faster,
                     figure_text(diagnosis->arena, slowest_of_faster)),
        "compare its ports' rates and PCIe links with the others' ('gpupath-mpi check'); if "
        "it is another network, leave it out with --nic");
}

static void blame_if_mixed(struct diagnosis *diagnosis, size_t rail)
{
    const struct standing *standing = &diagnosis->standings[rail];
    size_t first = 0;
    if (!rail_is_mixed(standing))
        return;
    while (!end_is_held_by_ceiling(standing, first))
        first++;
    accuse_rail(
        diagnosis, rail, PROBLEM_SLOW,
        arena_printf(
            diagnosis->arena,
            "%zu of its %zu NICs run as fast as their own ports or PCIe links allow, which "
            "is below the typical %s Gb/s; on %s, %s",
            standing->held, diagnosis->survey->nodes.count,
            figure_text(diagnosis->arena, standing->typical_gbps),
            diagnosis->survey->nodes.at[first]->name,
            figure_text(diagnosis->arena, standing->ends[first].ceiling_gbps)),
        "'gpupath-mpi check' shows how they differ; if they are another kind of node, sweep each "
        "kind apart");
}

/* With most nodes slow, the typical rate is theirs. */
static void note_if_outrun(struct diagnosis *diagnosis, size_t rail)
{
    const struct standing *standing = &diagnosis->standings[rail];
    double best = 0;
    FOR_EACH (couple, standing->couples)
        best = fmax(best, couple_lower_gbps(&couple));
    if (standing->typical_gbps < LAGGARD_SHARE * best && !diagnosis->survey->is_one_machine)
        VEC_PUSH(
            diagnosis->arena, diagnosis->notes,
            arena_printf(diagnosis->arena,
                         "on %s the best pair reaches %s Gb/s, far above the typical %s by which "
                         "the nodes are judged",
                         standing->rail->name, figure_text(diagnosis->arena, best),
                         figure_text(diagnosis->arena, standing->typical_gbps)));
}

bool blame_rail(struct diagnosis *diagnosis, size_t rail)
{
    blame_if_down(diagnosis, rail);
    if (blame_if_dead(diagnosis, rail))
        return true;
    if (!blame_if_below_ceiling(diagnosis, rail))
        blame_if_laggard(diagnosis, rail);
    blame_if_mixed(diagnosis, rail);
    note_if_outrun(diagnosis, rail);
    return false;
}
