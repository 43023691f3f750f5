/*
 * Slow pairs whose ends were each fast with someone else. A part is named when slow pairs gather
 * on it more than chance would have them; its pairs are then set aside, and the next is sought.
 */
#include "sweep/crossing.h"
#include "sweep/diagnosis.h"

#include <math.h>

#define FEWEST_SLOW_PAIRS 2

struct trip {
    const struct couple *couple;
    const struct station *leaves[2]; /* both NULL unless both are known */
    const crossed_list *path;
    bool is_slow, is_set_aside;
};

struct inquiry {
    struct diagnosis *diagnosis;
    const struct standing *standing;
    size_t rail;
    VEC(struct trip) trips;
    struct crossed *ends; /* of each node */
    bool *is_fast_nearby; /* with a neighbour on its switch, so its own NIC is sound */
    crossed_list parts;
    size_t slow, all;
};

static int by_first_leaf(const void *left, const void *right)
{
    const struct trip *a = left, *b = right;
    size_t first = a->leaves[0] ? a->leaves[0]->index + 1 : 0,
           second = b->leaves[0] ? b->leaves[0]->index + 1 : 0;
    return first != second ? (first < second ? -1 : 1) : a->couple < b->couple ? -1 : 1;
}

static void list_trips(struct inquiry *inquiry)
{
    const struct standing *standing = inquiry->standing;
    FOR_EACH (couple, standing->couples) {
        const struct station *a = standing->rail->ends[couple.ends[0]].leaf,
                             *b = standing->rail->ends[couple.ends[1]].leaf;
        struct trip trip = {&standing->couples.at[couple_index],
                            {b ? a : NULL, a ? b : NULL},
                            .is_slow = couple_is_slow(standing, &couple)};
        if (couple_is_explained(standing, &couple))
            continue;
        if (a && a == b && !trip.is_slow)
            inquiry->is_fast_nearby[couple.ends[0]] = inquiry->is_fast_nearby[couple.ends[1]] =
                true;
        inquiry->slow += trip.is_slow;
        inquiry->all++;
        VEC_PUSH(inquiry->diagnosis->arena, inquiry->trips, trip);
    }
}

/* The parts that a trip crosses, in turn; NULL past the last. */
static struct crossed *part_of(const struct inquiry *inquiry, const struct trip *trip, size_t index)
{
    if (index < 2)
        return &inquiry->ends[trip->couple->ends[index]];
    return trip->path && index - 2 < trip->path->count ? trip->path->at[index - 2] : NULL;
}

static void trace_trips(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->diagnosis->arena;
    const struct fabric *fabric = inquiry->standing->survey->fabric;
    struct crossings *crossings = fabric ? crossings_new(arena, fabric) : NULL;
    struct crossed *part;
    VEC_SORT(inquiry->trips, by_first_leaf);
    for (size_t i = 0; i < inquiry->standing->survey->nodes.count; i++)
        inquiry->ends[i].end = (int)i;
    for (struct trip *trip = inquiry->trips.at; trip < inquiry->trips.at + inquiry->all; trip++) {
        if (trip->leaves[0])
            trip->path = crossed_between(crossings, trip->leaves[0], trip->leaves[1]);
        for (size_t i = 0; (part = part_of(inquiry, trip, i)); i++) {
            if (!part->all++ && !(known(part->end) && inquiry->is_fast_nearby[part->end]))
                VEC_PUSH(arena, inquiry->parts, part);
            part->slow += trip->is_slow;
        }
    }
}

/* The log of the likelihood of that many slow pairs, at the rate that fits them best. */
static double fit(size_t slow, size_t all)
{
    double share = all ? (double)slow / (double)all : 0;
    return slow && slow < all ? (double)slow * log(share) + (double)(all - slow) * log1p(-share)
                              : 0;
}

/* How much better the pairs fit when this part has a rate of its own. */
static double evidence_against(const struct inquiry *inquiry, const struct crossed *part)
{
    if (part->slow < FEWEST_SLOW_PAIRS || part->slow * inquiry->all <= inquiry->slow * part->all)
        return 0;
    /* Congestion slows neighbours together, so amid it only a switch or cable that is mostly slow
     * stands out. */
    bool is_calm_without =
        (double)(inquiry->slow - part->slow) <= CALM_SHARE * (double)(inquiry->all - part->all);
    if (!is_calm_without && (known(part->end) || 3 * part->slow < 2 * part->all))
        return 0;
    return fit(part->slow, part->all) + fit(inquiry->slow - part->slow, inquiry->all - part->all) -
           fit(inquiry->slow, inquiry->all);
}

/* Returns the parts that are on exactly the same trips, and which nothing tells from this one. */
static crossed_list set_aside(struct inquiry *inquiry, const struct crossed *culprit, double *gbps)
{
    crossed_list twins = {0}, candidates = {0};
    struct crossed *part;
    FOR_EACH (other, inquiry->parts)
        if (other != culprit && other->all == culprit->all && other->slow == culprit->slow)
            VEC_PUSH(inquiry->diagnosis->arena, candidates, other);
    FOR_EACH (trip, inquiry->trips) {
        bool crosses = false;
        for (size_t i = 0; !trip.is_set_aside && (part = part_of(inquiry, &trip, i)); i++)
            crosses |= part == culprit;
        if (!crosses)
            continue;
        for (size_t i = 0; (part = part_of(inquiry, &trip, i)); i++) {
            part->all--;
            part->slow -= trip.is_slow;
        }
        inquiry->trips.at[trip_index].is_set_aside = true;
        inquiry->all--;
        inquiry->slow -= trip.is_slow;
        *gbps = fmin(*gbps, couple_lower_gbps(trip.couple));
    }
    FOR_EACH (other, candidates)
        if (!other->all && !known(other->end))
            VEC_PUSH(inquiry->diagnosis->arena, twins, other);
    return twins;
}

static void describe_part(const struct inquiry *inquiry, const struct crossed *part,
                          struct suspect *suspect)
{
    struct arena *arena = inquiry->diagnosis->arena;
    const struct survey *survey = inquiry->standing->survey;
    if (known(part->end)) {
        suspect->kind = survey->rails.count > 1 ? SUSPECT_NIC : SUSPECT_NODE;
        suspect->name = rail_end_title(arena, survey, inquiry->rail, (size_t)part->end);
        suspect->fix = "it is slow only at times, or on some routes: look at its port's error "
                       "counters ('sudo gpupath check') and its load, and give --fabric";
        inquiry->diagnosis->is_excluded[part->end] = true;
        return;
    }
    suspect->kind = part->far ? SUSPECT_CABLE : SUSPECT_SWITCH;
    suspect->name = crossed_title(arena, survey->fabric, part);
    suspect->fix = part->cable
                       ? "the dump shows a fault on it too ('gpupath fabric'); reseat or swap it"
                   : part->far ? "look at the error counters of both ends' ports; if they are "
                                 "clean, it carries more pairs than it has room for"
                               : "look at the state and the error counters of its links to other "
                                 "switches, and count them";
}

static void blame_part(struct inquiry *inquiry, const struct crossed *part)
{
    struct arena *arena = inquiry->diagnosis->arena;
    struct suspect suspect = {.node = part->end,
                              .partner = UNKNOWN,
                              .rail = (int)inquiry->rail,
                              .gbps = NAN,
                              .expected_gbps = inquiry->standing->typical_gbps};
    size_t slow = part->slow, all = part->all;
    crossed_list twins = set_aside(inquiry, part, &suspect.gbps);
    string_list titles = {0};
    describe_part(inquiry, part, &suspect);
    FOR_EACH (twin, twins)
        VEC_PUSH(arena, titles, crossed_title(arena, inquiry->standing->survey->fabric, twin));
    suspect.problem = suspect.gbps > 0 ? PROBLEM_SLOW : PROBLEM_FAILED;
    suspect.message = arena_printf(
        arena, "%zu of the %zu pairs that %s it %s; of the others, %zu of %zu%s%s", slow, all,
        part->cable ? "may cross" : "share",
        suspect.gbps > 0 ? arena_printf(arena, "are slow, down to %s Gb/s from a typical %s",
                                        figure_text(arena, suspect.gbps),
                                        figure_text(arena, suspect.expected_gbps))
                         : "fail or are slow",
        inquiry->slow, inquiry->all, titles.count ? ". The same pairs share " : "",
        string_list_join(arena, titles, " and "));
    accuse(inquiry->diagnosis, suspect);
}

static void blame_parts(struct inquiry *inquiry)
{
    double needed = log(ODDS_AGAINST_CHANCE * (double)inquiry->parts.count);
    for (;;) {
        const struct crossed *culprit = NULL;
        double most = needed;
        FOR_EACH (part, inquiry->parts) {
            double evidence = evidence_against(inquiry, part);
            /* Of equals, a cable: it fails more often than a switch, and costs less to swap. */
            if (evidence > most || (culprit && evidence == most && part->far && !culprit->far)) {
                culprit = part;
                most = evidence;
            }
        }
        if (!culprit)
            return;
        blame_part(inquiry, culprit);
    }
}

void blame_paths(struct diagnosis *diagnosis, size_t rail)
{
    struct arena *arena = diagnosis->arena;
    size_t nodes = diagnosis->survey->nodes.count;
    couple_list left = {0};
    struct inquiry inquiry = {diagnosis, &diagnosis->standings[rail], rail,
                              .ends = NEW_ARRAY(arena, struct crossed, nodes),
                              .is_fast_nearby = NEW_ARRAY(arena, bool, nodes)};
    list_trips(&inquiry);
    if (inquiry.slow >= FEWEST_SLOW_PAIRS) {
        trace_trips(&inquiry);
        blame_parts(&inquiry);
    }
    FOR_EACH (trip, inquiry.trips)
        if (!trip.is_set_aside)
            VEC_PUSH(arena, left, trip.couple);
    blame_pairs(diagnosis, rail, left);
}
