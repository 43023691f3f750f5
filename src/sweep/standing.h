/*
 * How each end of one rail stands. A pair runs at the rate of its slower end, so one fast
 * measurement clears both ends, and a slow one counts only against an end whose partner is cleared.
 */
#ifndef SWEEP_STANDING_H
#define SWEEP_STANDING_H

#include "sweep/survey.h"

/* The odds against anything being named by chance. */
#define ODDS_AGAINST_CHANCE 100

/* On a rail with no more than this share of slow runs, flows seldom meet. */
#define CALM_SHARE 0.05

/* With all others, with a few, and then twice alone. */
#define TRIES_TO_PROVE_SLOW 4

enum trouble_kind { BY_FAILING, BY_SLOWNESS, TROUBLE_KINDS };

enum way { WAY_OUT, WAY_IN, WAYS };

enum end_state {
    END_GOOD,
    END_DOUBTED, /* not cleared, and too few good partners speak against it */
    END_SLOW,    /* or it fails, in one way or both */
    END_LAGGING  /* only its latency is bad */
};

struct end_standing {
    enum end_state state;
    double best_gbps[WAYS]; /* 0 if all failed; NAN if never measured */
    double best_latency_us;
    double ceiling_gbps;      /* the highest of its pairs' */
    unsigned witnesses[WAYS]; /* good partners that it was slow with */
    unsigned partners, retests;
    unsigned streak;    /* bad rounds on end, up to its last, with partners that are not at fault */
    double latest_gbps; /* of those; 0 if it failed */
    const char *error;  /* the latest */
};

/* All measurements between two ends. */
struct couple {
    uint32_t ends[2];   /* the lower first */
    float best_gbps[2]; /* from each */
    unsigned tries;
    const char *error;
};

typedef VEC(const struct couple *) couple_list;

struct standing {
    const struct survey *survey;
    const struct rail *rail;
    double typical_gbps, typical_latency_us, ceiling_gbps; /* NAN if nothing tells */
    double tolerance;                                      /* wider than was asked, under noise */
    double mark_gbps;                                      /* below this is slow */
    size_t faults;                                         /* ends that cannot be measured */
    size_t held;                      /* ends that their own ceiling keeps slow */
    double background[TROUBLE_KINDS]; /* the share of runs between cleared ends that have it */
    struct end_standing *ends;
    VEC(struct couple) couples; /* in order of their ends */
};

struct standing standing_of(struct arena *arena, const struct survey *survey,
                            const struct rail *rail);

/* What --expect gave, or else the predicted ceiling. */
double rail_expected_gbps(const struct standing *standing);

/* Most of its ends cannot be measured, so no one of them is to blame. */
bool rail_is_down(const struct standing *standing);

/* So many are held by their ceilings that they are a kind of their own. */
bool rail_is_mixed(const struct standing *standing);
bool end_is_held_by_ceiling(const struct standing *standing, size_t end);

bool rate_is_slow(const struct standing *standing, double gbps);
bool end_is_at_fault(const struct standing *standing, size_t end);
bool end_is_cleared(const struct standing *standing, size_t end);
bool way_is_cleared(const struct standing *standing, size_t end, enum way way);
double couple_lower_gbps(const struct couple *couple);
bool couple_has_good_ends(const struct standing *standing, const struct couple *couple);
bool couple_is_slow(const struct standing *standing, const struct couple *couple);
bool couple_is_proven_slow(const struct standing *standing, const struct couple *couple);

/* Whether one of its ends is at fault, so that it says nothing of the path between. */
bool couple_is_explained(const struct standing *standing, const struct couple *couple);

bool have_met(const struct standing *standing, uint32_t a, uint32_t b);

/* chance.c */

void find_background(struct arena *arena, struct standing *standing);
bool rail_is_calm(const struct standing *standing);
unsigned witnesses_needed(const struct standing *standing, enum trouble_kind kind);

/* Blames an end that went bad while the sweep ran; unless most did, and it is the network. */
void find_relapses(struct arena *arena, struct standing *standing);

#endif
