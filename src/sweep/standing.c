#include "sweep/standing.h"

#include <math.h>

#define WITNESSES_TO_BLAME 2

/* More, for an end that has worked: it may only have met bad paths. */
#define LATE_FAILURES_TO_BLAME 4

/* Under noise the tolerance is this many times the gap between an end's good and middling runs. */
#define GAPS_IN_TOLERANCE 4
#define WIDEST_TOLERANCE 0.4

/* Sleep states alone can double or treble a latency. */
#define LAGGING_RATIO 4
#define PARTNERS_TO_LAG 3

typedef VEC(double) number_list;

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Of an even count, the upper or the lower of the middle two. */
static double median(number_list numbers, bool is_upper)
{
    VEC_SORT(numbers, by_value);
    return numbers.count ? numbers.at[(numbers.count - !is_upper) / 2] : NAN;
}

/* An end in one way, and one of its rates. */
struct sample {
    uint32_t side;
    float gbps;
};

static int by_side_and_rate(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return a->side != b->side ? (a->side > b->side) - (a->side < b->side)
                              : (a->gbps > b->gbps) - (a->gbps < b->gbps);
}

/*
 * Each end's upper quartile leaves out its slow partners, and the median of those the slow ends.
 * Retests run on an idle network, so they have no say.
 */
static void find_typical_rate(struct arena *arena, struct standing *standing)
{
    const struct survey *survey = standing->survey;
    VEC(struct sample) samples = {0};
    number_list quartiles = {0}, gaps = {0};
    unsigned full_rounds = survey_full_rounds(survey);
    FOR_EACH (one, standing->rail->measurements)
        if (one.round < full_rounds && !one.error && one.gbps > 0) {
            VEC_PUSH(arena, samples, ((struct sample){one.from * WAYS + WAY_OUT, one.gbps}));
            VEC_PUSH(arena, samples, ((struct sample){one.to * WAYS + WAY_IN, one.gbps}));
        }
    VEC_SORT(samples, by_side_and_rate);
    for (size_t first = 0, count; first < samples.count; first += count) {
        const struct sample *own = samples.at + first;
        for (count = 1; first + count < samples.count && own[count].side == own->side;)
            count++;
        double quartile = own[count - 1 - (count - 1) / 4].gbps;
        VEC_PUSH(arena, quartiles, quartile);
        VEC_PUSH(arena, gaps, 1 - own[count / 2].gbps / quartile);
    }
    standing->typical_gbps = median(quartiles, true);
    standing->tolerance = (double)survey->terms.tolerance_percent / 100;
    if (gaps.count)
        standing->tolerance = fmax(standing->tolerance,
                                   fmin(GAPS_IN_TOLERANCE * median(gaps, false), WIDEST_TOLERANCE));
    standing->mark_gbps = survey->is_one_machine || !quartiles.count
                              ? 0
                              : standing->typical_gbps * (1 - standing->tolerance);
}

static void tally_ends(struct standing *standing)
{
    unsigned full_rounds = survey_full_rounds(standing->survey);
    for (size_t i = 0; i < standing->survey->nodes.count; i++)
        standing->ends[i] = (struct end_standing){END_GOOD, {NAN, NAN}, NAN, .ceiling_gbps = NAN};
    FOR_EACH (one, standing->rail->measurements)
        for (enum way way = WAY_OUT; way < WAYS; way++) {
            struct end_standing *end = &standing->ends[way == WAY_OUT ? one.from : one.to];
            end->best_gbps[way] = fmax(end->best_gbps[way], one.error ? 0 : one.gbps);
            end->best_latency_us = fmin(end->best_latency_us, one.latency_us);
            end->ceiling_gbps = fmax(end->ceiling_gbps, one.ceiling_gbps);
            end->retests += way == WAY_OUT && one.round >= full_rounds;
            end->error = one.error ? one.error : end->error;
        }
}

static void find_typical_limits(struct arena *arena, struct standing *standing)
{
    number_list latencies = {0}, ceilings = {0};
    for (size_t i = 0; i < standing->survey->nodes.count; i++) {
        if (!isnan(standing->ends[i].best_latency_us))
            VEC_PUSH(arena, latencies, standing->ends[i].best_latency_us);
        if (!isnan(standing->ends[i].ceiling_gbps))
            VEC_PUSH(arena, ceilings, standing->ends[i].ceiling_gbps);
    }
    standing->typical_latency_us = median(latencies, false);
    standing->ceiling_gbps = median(ceilings, true);
}

static int by_ends(const void *left, const void *right)
{
    const uint32_t *a = ((const struct couple *)left)->ends,
                   *b = ((const struct couple *)right)->ends;
    size_t differing = a[0] == b[0];
    return (a[differing] > b[differing]) - (a[differing] < b[differing]);
}

static struct couple couple_of(uint32_t a, uint32_t b)
{
    return (struct couple){{a < b ? a : b, a < b ? b : a}, .best_gbps = {NAN, NAN}};
}

static void find_couples(struct arena *arena, struct standing *standing)
{
    size_t count = standing->rail->measurements.count, kept = 0;
    struct couple *couples = NEW_ARRAY(arena, struct couple, count + 1);
    FOR_EACH (one, standing->rail->measurements) {
        struct couple *couple = &couples[one_index];
        *couple = couple_of(one.from, one.to);
        couple->best_gbps[one.from > one.to] = one.error ? 0 : one.gbps;
        couple->tries = one.from < one.to;
        couple->error = one.error;
    }
    qsort(couples, count, sizeof *couples, by_ends);
    for (size_t i = 0; i < count; i++) {
        if (!kept || by_ends(&couples[kept - 1], &couples[i])) {
            couples[kept++] = couples[i];
            continue;
        }
        struct couple *whole = &couples[kept - 1];
        for (size_t from = 0; from < 2; from++)
            whole->best_gbps[from] = fmaxf(whole->best_gbps[from], couples[i].best_gbps[from]);
        whole->tries += couples[i].tries;
        whole->error = whole->error ? whole->error : couples[i].error;
    }
    standing->couples.at = couples;
    standing->couples.count = kept;
}

static bool is_slow(const struct standing *standing, double gbps)
{
    return gbps == 0 || gbps < standing->mark_gbps;
}

bool way_is_cleared(const struct standing *standing, size_t end, enum way way)
{
    double best = standing->ends[end].best_gbps[way];
    return !isnan(best) && !is_slow(standing, best);
}

/* A node that went on to hang may have caused any trouble that it had a part in. */
static bool is_witness(const struct standing *standing, size_t end, enum way way)
{
    return way_is_cleared(standing, end, way) && !standing->survey->nodes.at[end]->silence;
}

static void hear_witnesses(struct standing *standing)
{
    FOR_EACH (couple, standing->couples)
        for (size_t side = 0; side < 2; side++) {
            uint32_t from = couple.ends[side], to = couple.ends[!side];
            standing->ends[from].partners++;
            if (!is_slow(standing, couple.best_gbps[side]))
                continue;
            standing->ends[from].witnesses[WAY_OUT] += is_witness(standing, to, WAY_IN);
            standing->ends[to].witnesses[WAY_IN] += is_witness(standing, from, WAY_OUT);
        }
}

static enum end_state state_of(const struct standing *standing, size_t index)
{
    const struct end_standing *end = &standing->ends[index];
    bool is_cleared = true;
    for (enum way way = WAY_OUT; way < WAYS; way++) {
        if (way_is_cleared(standing, index, way))
            continue;
        if (end->witnesses[way] >= WITNESSES_TO_BLAME)
            return END_SLOW;
        is_cleared = false;
    }
    if (!is_cleared)
        return END_DOUBTED;
    return !standing->survey->is_one_machine && end->partners >= PARTNERS_TO_LAG &&
                   end->best_latency_us > LAGGING_RATIO * standing->typical_latency_us
               ? END_LAGGING
               : END_GOOD;
}

static bool is_at_fault(const struct standing *standing, uint32_t end)
{
    return standing->ends[end].state == END_SLOW || standing->rail->ends[end].fault ||
           standing->survey->nodes.at[end]->silence;
}

static void count_late_failures(struct arena *arena, struct standing *standing)
{
    size_t count = standing->survey->nodes.count;
    uint32_t *failed_before = NEW_ARRAY(arena, uint32_t, count); /* a round's number, from 1 */
    for (size_t i = 0; i < count; i++)
        if (standing->ends[i].state != END_SLOW)
            standing->ends[i].late_failures = 0;
    FOR_EACH (one, standing->rail->measurements)
        for (size_t side = 0; side < 2; side++) {
            uint32_t end = side ? one.to : one.from, partner = side ? one.from : one.to;
            if (failed_before[end] == one.round + 1 || standing->ends[end].state == END_SLOW)
                continue;
            if (!one.error) {
                standing->ends[end].late_failures = 0;
            } else if (!is_at_fault(standing, partner)) {
                standing->ends[end].late_failures++;
                failed_before[end] = one.round + 1;
            }
        }
}

/* An end whose link went while the sweep ran; unless most did, and it is the network that went. */
static void find_relapses(struct arena *arena, struct standing *standing)
{
    size_t count = standing->survey->nodes.count, relapses = 0;
    count_late_failures(arena, standing);
    for (size_t i = 0; i < count; i++)
        relapses += standing->ends[i].late_failures >= LATE_FAILURES_TO_BLAME;
    if (!relapses || 2 * relapses > count)
        return;
    for (struct end_standing *end = standing->ends; end < standing->ends + count; end++)
        if (end->late_failures >= LATE_FAILURES_TO_BLAME && end->state != END_DOUBTED)
            end->state = END_SLOW;
    count_late_failures(arena, standing);
}

bool rail_is_down(const struct standing *standing)
{
    return standing->faults > 1 && 2 * standing->faults > standing->survey->nodes.count;
}

struct standing standing_of(struct arena *arena, const struct survey *survey,
                            const struct rail *rail)
{
    struct arena *scratch = arena_scratch(arena);
    struct standing standing = {survey, rail,
                                .ends = NEW_ARRAY(arena, struct end_standing, survey->nodes.count)};
    tally_ends(&standing);
    find_typical_rate(scratch, &standing);
    find_typical_limits(scratch, &standing);
    arena_clear(scratch);
    find_couples(arena, &standing);
    hear_witnesses(&standing);
    for (size_t i = 0; i < survey->nodes.count; i++) {
        standing.ends[i].state = state_of(&standing, i);
        standing.faults += rail->ends[i].fault != NULL;
    }
    find_relapses(scratch, &standing);
    arena_clear(scratch);
    return standing;
}

bool couple_is_slow(const struct standing *standing, const struct couple *couple)
{
    return is_slow(standing, couple->best_gbps[0]) || is_slow(standing, couple->best_gbps[1]);
}

bool couple_is_explained(const struct standing *standing, const struct couple *couple)
{
    return is_at_fault(standing, couple->ends[0]) || is_at_fault(standing, couple->ends[1]);
}

bool have_met(const struct standing *standing, uint32_t a, uint32_t b)
{
    struct couple wanted = couple_of(a, b);
    return bsearch(&wanted, standing->couples.at, standing->couples.count, sizeof wanted, by_ends);
}
