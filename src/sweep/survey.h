/* What a sweep of a cluster knows: its nodes, its rails, and what was measured on each. */
#ifndef SWEEP_SURVEY_H
#define SWEEP_SURVEY_H

#include "model/fabric.h"

#define MOST_NODES 131072 /* a round of more would pass the limit on JSON values */
#define MOST_RAILS 64
#define MOST_RETEST_ROUNDS 8

struct survey_node {
    const char *name, *host; /* the first is unique */
    int rank;                /* its lowest */
    const char *silence;     /* why it is thought to hang, or NULL */
    bool is_away;            /* silent, or left out of a resumed sweep */
};

/* One node's NIC on one rail. */
struct rail_end {
    const char *nic;   /* NULL if it has none */
    string_list names; /* all that a fabric's dump may call it */
    const char *fault; /* why it cannot be measured, or NULL */
    int rank;
    unsigned failures;         /* of measurements, since the last that worked */
    const struct cable *cable; /* in the fabric's dump, or NULL */
    const struct station *leaf;
};

/* One direction between two nodes. What is unknown is NAN. */
struct measurement {
    uint32_t from, to, round;
    float gbps, latency_us, ceiling_gbps;
    const char *error;
};

struct rail {
    const char *name;
    struct rail_end *ends; /* one for each node */
    VEC(struct measurement) measurements;
    unsigned rounds; /* that are finished */
};

/* What decides the rounds, and what counts as slow. */
struct survey_terms {
    bool is_all_pairs;
    uint64_t rounds; /* before the retests */
    uint64_t tolerance_percent, min_percent;
    double expected_gbps; /* in place of the ceiling; 0 for none */
};

#define USUAL_TERMS ((struct survey_terms){.rounds = 4, .tolerance_percent = 15, .min_percent = 80})

struct survey {
    struct arena *arena;
    struct survey_terms terms;
    const char *transport, *memory, *time;
    bool is_one_machine; /* its nodes are ranks that share CPUs, so their speed says nothing */
    VEC(struct survey_node *) nodes;
    VEC(struct rail *) rails;
    string_list notes;
    const struct fabric *fabric; /* may be NULL */
};

/* Once all nodes are in. */
struct rail *survey_add_rail(struct survey *survey, const char *name);

void rail_record(struct survey *survey, struct rail *rail, struct measurement measurement);

/* Whether it can be given a partner. */
bool end_is_usable(const struct survey *survey, const struct rail *rail, size_t node);

/* The rounds in which every node takes part. Any later one is a retest. */
unsigned survey_full_rounds(const struct survey *survey);

/* Of the rail that has had the most. */
unsigned survey_rounds(const struct survey *survey);

/* Keeps a copy. Returns false if it has that note, or has enough of them. */
bool survey_note(struct survey *survey, const char *note);

/* Finds each NIC in the fabric, which must outlive the survey. Returns how many it found. */
size_t survey_place(struct survey *survey, const struct fabric *fabric);

/* Three figures, however slow the link. */
const char *figure_text(struct arena *arena, double value);

#endif
