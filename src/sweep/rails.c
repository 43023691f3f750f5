#include "sweep/rails.h"

#include "base/map.h"
#include "base/text.h"

#include <math.h>

/* Names shift when a card is lost, and addresses do not. */
static const char *identity(const struct offer *offer)
{
    return offer->function ? offer->function : offer->nic;
}

static offer_list wanted_of(struct arena *arena, offer_list offers)
{
    offer_list wanted = {0};
    FOR_EACH (offer, offers)
        if (offer->is_wanted)
            VEC_PUSH(arena, wanted, offer);
    return wanted;
}

static size_t *vote(struct arena *arena, struct map *votes, const char *choice)
{
    if (!map_get(votes, choice))
        map_put(arena, votes, choice, NEW(arena, size_t));
    size_t *count = map_get(votes, choice);
    ++*count;
    return count;
}

offer_list usual_offers(struct arena *arena, const offer_list *nodes, size_t count)
{
    struct ballot {
        offer_list wanted;
        const size_t *as_many, *alike;
    } *ballots = NEW_ARRAY(arena, struct ballot, count), *best = NULL;
    struct map counts = {0}, layouts = {0};
    for (size_t i = 0; i < count; i++) {
        string_list identities = {0};
        offer_list wanted = wanted_of(arena, nodes[i]);
        FOR_EACH (offer, wanted)
            VEC_PUSH(arena, identities, identity(offer));
        ballots[i] =
            (struct ballot){wanted, vote(arena, &counts, arena_printf(arena, "%zu", wanted.count)),
                            vote(arena, &layouts, string_list_join(arena, identities, " "))};
    }
    for (struct ballot *ballot = ballots; ballot < ballots + count; ballot++) {
        if (!ballot->wanted.count)
            continue;
        if (!best || (*ballot->as_many != *best->as_many ? *ballot->as_many > *best->as_many
                      : ballot->wanted.count != best->wanted.count
                          ? ballot->wanted.count > best->wanted.count
                          : *ballot->alike > *best->alike))
            best = ballot;
    }
    return best ? best->wanted : (offer_list){0};
}

static struct offer *twin_of(const struct offer *rail, offer_list offers)
{
    struct offer *twin = NULL;
    FOR_EACH (offer, offers) {
        bool is_namesake = text_equal(offer->nic, rail->nic);
        /* One that trained down is no longer among its node's best, and is the one to find. */
        bool is_likely = offer->is_wanted || offer->fault || (offer->function && is_namesake);
        if (is_likely && text_equal(identity(offer), identity(rail)) && (!twin || is_namesake))
            twin = offer;
    }
    return twin;
}

offer_list offers_by_rail(struct arena *arena, offer_list rails, offer_list offers)
{
    offer_list chosen = {0}, wanted = wanted_of(arena, offers);
    size_t twins = 0;
    FOR_EACH (rail, rails) {
        VEC_PUSH(arena, chosen, twin_of(rail, offers));
        twins += chosen.at[rail_index] != NULL;
    }
    /* Another make of server: all that is left is their order. */
    if (2 * twins <= rails.count && (wanted.count == rails.count || !twins))
        for (size_t i = 0; i < rails.count; i++)
            chosen.at[i] = i < wanted.count ? wanted.at[i] : NULL;
    return chosen;
}

const struct offer *offer_known_as(offer_list offers, const char *nic, string_list names)
{
    const struct offer *same = NULL;
    FOR_EACH (offer, offers)
        if (string_list_has(names, identity(offer)) && (!same || text_equal(offer->nic, nic)))
            same = offer;
    return same;
}

/* The fastest; else hardware; else, of what is only software, not the management network's. */
static double merit_of(const struct map *holders, const struct offer *offer)
{
    const size_t *sharers =
        offer->address && !offer->function ? map_get(holders, offer->address) : NULL;
    /* An address that two nodes have is some local bridge's, and joins nothing. */
    if (sharers && *sharers > 1)
        return 0;
    return offer->gbps > 0 ? 3 + offer->gbps : offer->function ? 3 : offer->is_way_out ? 1 : 2;
}

void want_interfaces(struct arena *arena, const offer_list *nodes, size_t count)
{
    struct map holders = {0};
    for (size_t i = 0; i < count; i++)
        FOR_EACH (offer, nodes[i])
            if (offer->address && !offer->function)
                vote(arena, &holders, offer->address);
    for (size_t i = 0; i < count; i++) {
        double best = 1;
        FOR_EACH (offer, nodes[i])
            best = fmax(best, merit_of(&holders, offer));
        FOR_EACH (offer, nodes[i])
            offer->is_wanted = merit_of(&holders, offer) == best;
    }
}
