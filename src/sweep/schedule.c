#include "sweep/schedule.h"

#include "sweep/standing.h"

#include <math.h>

#define RETESTS 2
#define TRIES_FOR_A_STRANGER 16

/* Of the slow pairs, so few are tried again that they seldom meet. */
#define NODES_FOR_EACH_RETRY 32
#define FEWEST_RETRIES 8
#define MOST_CLEARED_ALONE 3

/* After all pairs, a pair of good ends is tried again only below this share of the typical rate. */
#define FAR_BELOW 0.6

/* Knuth's MMIX generator; its high bits are the good ones. */
static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 33;
}

/* Neighbouring ranks share a switch, so their own order would leave the uplinks idle. */
static uint32_t *shuffled_nodes(struct arena *arena, size_t count)
{
    uint32_t *order = NEW_ARRAY(arena, uint32_t, count);
    uint64_t state = count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = (uint32_t)(next_random(&state) % (i + 1));
        order[i] = order[place];
        order[place] = i;
    }
    return order;
}

/* A round-robin tournament: seats whose sum is the round meet, and the last takes who is left. */
static match_list full_round(struct arena *arena, const struct survey *survey,
                             const struct rail *rail)
{
    size_t count = survey->nodes.count, seats = count % 2 ? count : count - 1;
    const uint32_t *order = shuffled_nodes(arena, count);
    uint64_t state = rail->rounds;
    match_list matches = {0};
    for (size_t seat = 0; seat < seats; seat++) {
        size_t other = (rail->rounds + seats - seat) % seats;
        other = other == seat ? seats : other;
        if (other <= seat || other >= count)
            continue;
        /* Callers send first, so always the same ones would load the same uplinks. */
        bool calls = next_random(&state) >> 30;
        if (end_is_usable(survey, rail, order[seat]) && end_is_usable(survey, rail, order[other]))
            VEC_PUSH(arena, matches,
                     ((struct match){order[calls ? seat : other], order[calls ? other : seat]}));
    }
    return matches;
}

typedef VEC(uint32_t) end_list;

struct retest {
    struct arena *arena;
    struct standing standing;
    bool *is_free;
    end_list suspects, good;
    match_list matches;
};

static void add_match(struct retest *retest, uint32_t caller, uint32_t partner)
{
    retest->is_free[caller] = retest->is_free[partner] = false;
    VEC_PUSH(retest->arena, retest->matches, ((struct match){caller, partner}));
}

/* A neighbour on the same switch tells a bad NIC from bad uplinks. A good one is best. */
static void match_neighbours(struct retest *retest)
{
    const struct standing *standing = &retest->standing;
    struct map by_leaf = {0};
    const end_list *lists[] = {&retest->good, &retest->suspects};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH (end, *lists[i]) {
            const struct station *leaf = standing->rail->ends[end].leaf;
            if (!leaf)
                continue;
            if (!map_get_number(&by_leaf, leaf->index))
                map_put_number(retest->arena, &by_leaf, leaf->index, NEW(retest->arena, end_list));
            end_list *neighbours = map_get_number(&by_leaf, leaf->index);
            VEC_PUSH(retest->arena, *neighbours, end);
        }
    FOR_EACH (suspect, retest->suspects) {
        const struct station *leaf = standing->rail->ends[suspect].leaf;
        if (!leaf || standing->ends[suspect].retests)
            continue;
        const end_list *neighbours = map_get_number(&by_leaf, leaf->index);
        FOR_EACH (neighbour, *neighbours)
            if (neighbour != suspect && retest->is_free[neighbour] && retest->is_free[suspect])
                add_match(retest, neighbour, suspect);
    }
}

/* The good end calls, so that a suspect that hangs cannot hold the round up. */
static void match_with_good(struct retest *retest, uint32_t suspect)
{
    end_list *good = &retest->good;
    while (good->count && !retest->is_free[good->at[good->count - 1]])
        good->count--;
    if (!good->count)
        return;
    size_t chosen = good->count - 1;
    for (size_t i = good->count; i-- && good->count - i <= TRIES_FOR_A_STRANGER;)
        if (retest->is_free[good->at[i]] && !have_met(&retest->standing, suspect, good->at[i])) {
            chosen = i;
            break;
        }
    add_match(retest, good->at[chosen], suspect);
    good->at[chosen] = good->at[--good->count];
}

/* The one that is nearest to being proven, and then the slowest. */
static int by_promise(const void *left, const void *right)
{
    const struct couple *a = *(const struct couple *const *)left,
                        *b = *(const struct couple *const *)right;
    if (a->tries != b->tries)
        return a->tries > b->tries ? -1 : 1;
    double first = couple_lower_gbps(a), second = couple_lower_gbps(b);
    if (first != second)
        return first < second ? -1 : 1;
    return a < b ? -1 : 1;
}

static bool is_worth_a_try(const struct retest *retest, const struct couple *couple)
{
    const struct standing *standing = &retest->standing;
    return !couple->error && couple_is_slow(standing, couple) &&
           !(standing->survey->terms.is_all_pairs && couple_has_good_ends(standing, couple) &&
             couple_lower_gbps(couple) >= FAR_BELOW * standing->typical_gbps);
}

/* A slow pair of good ends has a bad path, or met other flows. Only running it alone can tell. */
static void match_slow_pairs(struct retest *retest)
{
    const struct standing *standing = &retest->standing;
    size_t retried = 0, cleared_alone = 0,
           most = FEWEST_RETRIES + standing->survey->nodes.count / NODES_FOR_EACH_RETRY;
    bool has_proof = false;
    couple_list slow = {0};
    FOR_EACH (couple, standing->couples) {
        if (couple_is_explained(standing, &couple))
            continue;
        retried += couple.tries > 1;
        cleared_alone += couple.tries > 2 && !couple_is_slow(standing, &couple);
        has_proof |= couple_is_proven_slow(standing, &couple);
        if (is_worth_a_try(retest, &couple))
            VEC_PUSH(retest->arena, slow, &standing->couples.at[couple_index]);
    }
    VEC_SORT(slow, by_promise);
    bool may_run_alone = !retest->matches.count && !has_proof && cleared_alone < MOST_CLEARED_ALONE;
    FOR_EACH (couple, slow) {
        if (!retest->is_free[couple->ends[0]] || !retest->is_free[couple->ends[1]])
            continue;
        if (couple->tries > 1 ? may_run_alone : retried++ < most)
            add_match(retest, couple->ends[0], couple->ends[1]);
        if (couple->tries > 1 && may_run_alone)
            return;
    }
}

static bool needs_retest(const struct standing *standing, const struct end_standing *end)
{
    bool is_all_pairs = standing->survey->terms.is_all_pairs;
    if (end->state == END_GOOD)
        return end->streak > (is_all_pairs && end->latest_gbps > 0);
    return end->state == END_DOUBTED || (!is_all_pairs && end->retests < RETESTS);
}

static match_list retest_round(struct arena *arena, const struct survey *survey,
                               const struct rail *rail)
{
    struct retest retest = {arena, standing_of(arena, survey, rail),
                            .is_free = NEW_ARRAY(arena, bool, survey->nodes.count)};
    const struct standing *standing = &retest.standing;
    const uint32_t *order = shuffled_nodes(arena, survey->nodes.count);
    for (size_t i = 0; i < survey->nodes.count && !isnan(standing->typical_gbps); i++) {
        uint32_t index = order[i];
        const struct end_standing *end = &standing->ends[index];
        if (!(retest.is_free[index] = end_is_usable(survey, rail, index)))
            continue;
        if (needs_retest(standing, end))
            VEC_PUSH(arena, retest.suspects, index);
        else if (end->state == END_GOOD && !survey->nodes.at[index]->silence)
            VEC_PUSH(arena, retest.good, index);
    }
    match_neighbours(&retest);
    FOR_EACH (suspect, retest.suspects)
        if (retest.is_free[suspect])
            match_with_good(&retest, suspect);
    match_slow_pairs(&retest);
    return retest.matches;
}

bool schedule_round(struct arena *arena, const struct survey *survey, const struct rail *rail,
                    match_list *matches)
{
    unsigned full_rounds = survey_full_rounds(survey);
    *matches = (match_list){0};
    if (rail->rounds < full_rounds)
        *matches = full_round(arena, survey, rail);
    else if (rail->rounds < full_rounds + MOST_RETEST_ROUNDS)
        *matches = retest_round(arena, survey, rail);
    return rail->rounds < full_rounds || matches->count;
}
