#include "sweep/schedule.h"

#include "sweep/standing.h"

#include <math.h>

#define RETESTS 2
#define RETESTS_IN_DOUBT 4
#define TRIES_FOR_A_STRANGER 16

/* Neighbouring ranks share a switch, so their own order would leave the uplinks idle. */
static uint32_t *shuffled_nodes(struct arena *arena, size_t count)
{
    uint32_t *order = NEW_ARRAY(arena, uint32_t, count);
    uint64_t state = count;
    for (uint32_t i = 0; i < count; i++) {
        /* Knuth's MMIX generator; its high bits are the good ones. */
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint32_t place = (uint32_t)((state >> 33) % (i + 1));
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
    match_list matches = {0};
    for (size_t seat = 0; seat < seats; seat++) {
        size_t other = (rail->rounds + seats - seat) % seats;
        other = other == seat ? seats : other;
        if (other > seat && other < count && end_is_usable(survey, rail, order[seat]) &&
            end_is_usable(survey, rail, order[other]))
            VEC_PUSH(arena, matches, ((struct match){order[seat], order[other]}));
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
        bool is_good = end->state == END_GOOD && !end->late_failures;
        bool is_in_doubt = end->state == END_DOUBTED || end->state == END_GOOD;
        if (is_good && !survey->nodes.at[index]->silence)
            VEC_PUSH(arena, retest.good, index);
        else if (!is_good && end->retests < (is_in_doubt ? RETESTS_IN_DOUBT : RETESTS))
            VEC_PUSH(arena, retest.suspects, index);
    }
    match_neighbours(&retest);
    FOR_EACH (suspect, retest.suspects)
        if (retest.is_free[suspect])
            match_with_good(&retest, suspect);
    /* A slow pair of good ends is a bad path, or chance. Only a second try can tell. */
    FOR_EACH (couple, standing->couples)
        if (couple.tries == 1 && !couple.error && couple_is_slow(standing, &couple) &&
            !couple_is_explained(standing, &couple) && retest.is_free[couple.ends[0]] &&
            retest.is_free[couple.ends[1]])
            add_match(&retest, couple.ends[0], couple.ends[1]);
    return retest.matches;
}

bool schedule_round(struct arena *arena, const struct survey *survey, const struct rail *rail,
                    match_list *matches)
{
    unsigned full_rounds = survey_full_rounds(survey);
    *matches = (match_list){0};
    if (rail->rounds < full_rounds)
        *matches = full_round(arena, survey, rail);
    else if (!survey->terms.is_all_pairs && rail->rounds < full_rounds + MOST_RETEST_ROUNDS)
        *matches = retest_round(arena, survey, rail);
    return rail->rounds < full_rounds || matches->count;
}
