/* Pairs that are slow or fail, and that no end, switch or cable explains. */
#include "sweep/diagnosis.h"

#include <math.h>

#define MOST_FAILED_PAIRS 12

static void blame_pair(struct diagnosis *diagnosis, size_t rail, const struct couple *couple)
{
    struct arena *arena = diagnosis->arena;
    const struct standing *standing = &diagnosis->standings[rail];
    const struct survey *survey = diagnosis->survey;
    size_t slower = couple->best_gbps[1] < couple->best_gbps[0];
    uint32_t from = couple->ends[slower], to = couple->ends[!slower];
    bool are_good = couple_has_good_ends(standing, couple);
    struct suspect suspect = {
        SUSPECT_PAIR,
        couple->error ? PROBLEM_FAILED : PROBLEM_SLOW,
        (int)from,
        (int)to,
        (int)rail,
        arena_printf(arena, "%s to %s", rail_end_title(arena, survey, rail, from),
                     rail_end_title(arena, survey, rail, to)),
        .fix = !are_good ? "too few good partners to tell which end it is: sweep with more nodes"
               : survey->fabric
                   ? "each is fine with others: trace the route between them (ibtracert)"
                   : "each is fine with others, so it is the path: give --fabric",
        .gbps = couple->best_gbps[slower],
        .expected_gbps = standing->typical_gbps};
    suspect.message = couple->error
                          ? arena_printf(arena, "%s: %s",
                                         suspect.gbps > 0 ? "failed once" : "failed", couple->error)
                          : arena_printf(arena, "%s Gb/s at best in %u tries, against a typical %s",
                                         figure_text(arena, suspect.gbps), couple->tries,
                                         figure_text(arena, suspect.expected_gbps));
    accuse(diagnosis, suspect);
}

static void blame_failures(struct diagnosis *diagnosis, size_t rail, couple_list couples)
{
    couple_list failed = {0};
    FOR_EACH (couple, couples)
        if (couple->error)
            VEC_PUSH(diagnosis->arena, failed, couple);
    if (failed.count <= MOST_FAILED_PAIRS ||
        (double)failed.count <= CALM_SHARE * (double)couples.count) {
        FOR_EACH (couple, failed)
            blame_pair(diagnosis, rail, couple);
        return;
    }
    accuse_rail(diagnosis, rail, PROBLEM_FAILED,
                arena_printf(diagnosis->arena, "%zu of %zu pairs failed, and share no one part: %s",
                             failed.count, couples.count, failed.at[0]->error),
                "the fabric is split, has lost routes or went down on the way: look at its subnet "
                "manager's log, and audit it with 'gpupath fabric'");
}

void blame_pairs(struct diagnosis *diagnosis, size_t rail, couple_list couples)
{
    const struct standing *standing = &diagnosis->standings[rail];
    size_t unnamed = 0;
    bool has_proof = false;
    blame_failures(diagnosis, rail, couples);
    FOR_EACH (couple, couples)
        has_proof |= couple_is_proven_slow(standing, couple);
    FOR_EACH (couple, couples) {
        if (couple->error || !couple_is_slow(standing, couple))
            continue;
        /* Where flows seldom meet, those that were slow twice are like the one that was proven. */
        if (couple_is_proven_slow(standing, couple) ||
            (has_proof && couple->tries > 1 && rail_is_calm(standing)))
            blame_pair(diagnosis, rail, couple);
        else
            unnamed++;
    }
    if (unnamed)
        VEC_PUSH(diagnosis->arena, diagnosis->notes,
                 arena_printf(diagnosis->arena, "on %s, %zu of %zu pairs %s", standing->rail->name,
                              unnamed, couples.count,
                              has_proof ? "ran slow too, and were not tried alone"
                                        : "ran slow while others were sending, and share nothing "
                                          "that stands out; flows that meet on a link do that"));
}
