/*
 * How each end of one rail stands. A pair runs at the rate of its slower end, so one fast
 * measurement clears both ends, and a slow one counts only against an end whose partner is cleared.
 */
#ifndef SWEEP_STANDING_H
#define SWEEP_STANDING_H

#include "sweep/survey.h"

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
    unsigned late_failures; /* rounds on end, up to its last, with partners that are not at fault */
    const char *error;      /* the latest */
};

/* All measurements between two ends. */
struct couple {
    uint32_t ends[2];   /* the lower first */
    float best_gbps[2]; /* from each */
    unsigned tries;
    const char *error;
};

struct standing {
    const struct survey *survey;
    const struct rail *rail;
    double typical_gbps, typical_latency_us, ceiling_gbps; /* NAN if nothing tells */
    double tolerance;                                      /* wider than was asked, under noise */
    double mark_gbps;                                      /* below this is slow */
    size_t faults;                                         /* ends that cannot be measured */
    struct end_standing *ends;
    VEC(struct couple) couples; /* in order of their ends */
};

struct standing standing_of(struct arena *arena, const struct survey *survey,
                            const struct rail *rail);

/* Most of its ends cannot be measured, so no one of them is to blame. */
bool rail_is_down(const struct standing *standing);

bool way_is_cleared(const struct standing *standing, size_t end, enum way way);
bool couple_is_slow(const struct standing *standing, const struct couple *couple);

/* Whether one of its ends is at fault, so that it says nothing of the path between. */
bool couple_is_explained(const struct standing *standing, const struct couple *couple);

bool have_met(const struct standing *standing, uint32_t a, uint32_t b);

#endif
