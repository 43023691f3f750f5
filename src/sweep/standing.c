#include "sweep/standing.h"

#include <math.h>

/* Retests grow ever quieter as the innocent are cleared, so that congestion cannot outlast these.
 */
#define RETESTS_TO_BE_SURE 6
#define NODES_FOR_A_QUIET_PAIR 16

#define FEWEST_OF_A_KIND 4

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

bool rate_is_slow(const struct standing *standing, double gbps)
{
    return gbps == 0 || gbps < standing->mark_gbps;
}

bool way_is_cleared(const struct standing *standing, size_t end, enum way way)
{
    double best = standing->ends[end].best_gbps[way];
    return !isnan(best) && !rate_is_slow(standing, best);
}

bool end_is_cleared(const struct standing *standing, size_t end)
{
    return way_is_cleared(standing, end, WAY_OUT) && way_is_cleared(standing, end, WAY_IN);
}

/* Where most runs between cleared ends are slow, the fabric is too thin for the ends' own rate. */
static void settle_for_the_median(struct arena *arena, struct standing *standing)
{
    unsigned full_rounds = survey_full_rounds(standing->survey);
    number_list rates = {0};
    FOR_EACH (one, standing->rail->measurements)
        if (one.round < full_rounds && !one.error && end_is_cleared(standing, one.from) &&
            end_is_cleared(standing, one.to))
            VEC_PUSH(arena, rates, one.gbps);
    standing->typical_gbps = median(rates, true);
    standing->mark_gbps = standing->typical_gbps * (1 - standing->tolerance);
}

static bool last_round_was_quiet(const struct standing *standing)
{
    const struct rail *rail = standing->rail;
    size_t most = WAYS * (2 + standing->survey->nodes.count / NODES_FOR_A_QUIET_PAIR),
           count = rail->measurements.count;
    return count <= most ||
           rail->measurements.at[count - most - 1].round != rail->measurements.at[count - 1].round;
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
            if (!rate_is_slow(standing, couple.best_gbps[side]))
                continue;
            standing->ends[from].witnesses[WAY_OUT] += is_witness(standing, to, WAY_IN);
            standing->ends[to].witnesses[WAY_IN] += is_witness(standing, from, WAY_OUT);
        }
}

static enum end_state state_of(const struct standing *standing, size_t index)
{
    const struct end_standing *end = &standing->ends[index];
    const struct survey *survey = standing->survey;
    bool is_cleared = true;
    for (enum way way = WAY_OUT; way < WAYS; way++) {
        if (way_is_cleared(standing, index, way))
            continue;
        enum trouble_kind kind = end->best_gbps[way] == 0 ? BY_FAILING : BY_SLOWNESS;
        if (end->witnesses[way] >= witnesses_needed(standing, kind) ||
            (kind == BY_SLOWNESS && end->witnesses[way] > 1 && end->retests >= RETESTS_TO_BE_SURE &&
             last_round_was_quiet(standing)))
            return END_SLOW;
        is_cleared = false;
    }
    if (!is_cleared)
        return END_DOUBTED;
    if (survey->is_one_machine || survey->nodes.count <= PARTNERS_TO_LAG ||
        !(end->best_latency_us > LAGGING_RATIO * standing->typical_latency_us))
        return END_GOOD;
    return end->partners >= PARTNERS_TO_LAG ? END_LAGGING : END_DOUBTED;
}

bool end_is_at_fault(const struct standing *standing, size_t end)
{
    return standing->ends[end].state == END_SLOW || standing->rail->ends[end].fault ||
           standing->survey->nodes.at[end]->silence;
}

bool end_is_held_by_ceiling(const struct standing *standing, size_t end)
{
    const struct end_standing *own = &standing->ends[end];
    return own->state == END_SLOW && own->ceiling_gbps < standing->mark_gbps &&
           100 * fmin(own->best_gbps[WAY_OUT], own->best_gbps[WAY_IN]) >=
               (double)standing->survey->terms.min_percent * own->ceiling_gbps;
}

bool rail_is_mixed(const struct standing *standing)
{
    return standing->held >= FEWEST_OF_A_KIND && 4 * standing->held > standing->survey->nodes.count;
}

double rail_expected_gbps(const struct standing *standing)
{
    double given = standing->survey->terms.expected_gbps;
    return given > 0 ? given : standing->ceiling_gbps;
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
    find_background(scratch, &standing);
    if (standing.background[BY_SLOWNESS] > 0.5) {
        settle_for_the_median(scratch, &standing);
        find_background(scratch, &standing);
    }
    hear_witnesses(&standing);
    for (size_t i = 0; i < survey->nodes.count; i++) {
        standing.ends[i].state = state_of(&standing, i);
        standing.held += end_is_held_by_ceiling(&standing, i);
        standing.faults += rail->ends[i].fault != NULL;
    }
    find_relapses(scratch, &standing);
    arena_clear(scratch);
    return standing;
}

double couple_lower_gbps(const struct couple *couple)
{
    return fminf(couple->best_gbps[0], couple->best_gbps[1]);
}

bool couple_has_good_ends(const struct standing *standing, const struct couple *couple)
{
    return standing->ends[couple->ends[0]].state == END_GOOD &&
           standing->ends[couple->ends[1]].state == END_GOOD;
}

bool couple_is_slow(const struct standing *standing, const struct couple *couple)
{
    return rate_is_slow(standing, couple->best_gbps[0]) ||
           rate_is_slow(standing, couple->best_gbps[1]);
}

bool couple_is_proven_slow(const struct standing *standing, const struct couple *couple)
{
    return !couple->error && couple->tries >= TRIES_TO_PROVE_SLOW &&
           couple_is_slow(standing, couple);
}

bool couple_is_explained(const struct standing *standing, const struct couple *couple)
{
    return end_is_at_fault(standing, couple->ends[0]) || end_is_at_fault(standing, couple->ends[1]);
}

bool have_met(const struct standing *standing, uint32_t a, uint32_t b)
{
    struct couple wanted = couple_of(a, b);
    return bsearch(&wanted, standing->couples.at, standing->couples.count, sizeof wanted, by_ends);
}
