/* What a survey's measurements blame. */
#ifndef SWEEP_DIAGNOSIS_H
#define SWEEP_DIAGNOSIS_H

#include "sweep/standing.h"

/* Widest first, as they are reported. */
enum suspect_kind {
    SUSPECT_RAIL,
    SUSPECT_SWITCH,
    SUSPECT_CABLE,
    SUSPECT_NODE,
    SUSPECT_NIC,
    SUSPECT_PAIR
};

enum problem {
    PROBLEM_SILENT,
    PROBLEM_DOWN,
    PROBLEM_FAILED,
    PROBLEM_SLOW,
    PROBLEM_LATENCY,
    PROBLEM_BELOW_CEILING
};

extern const char *const suspect_kind_names[], *const problem_names[];

struct suspect {
    enum suspect_kind kind;
    enum problem problem;
    int node, partner, rail; /* each may be UNKNOWN */
    const char *name, *message, *fix;
    double gbps, expected_gbps;
    size_t order;
};

struct diagnosis {
    struct arena *arena;
    const struct survey *survey;
    struct standing *standings; /* of each rail */
    VEC(struct suspect) suspects;
    bool *is_excluded; /* of each node: a job is better off without it */
    string_list notes;
    bool is_finished; /* no round is left */
    size_t unjudged;  /* ends that are neither cleared nor named */
};

const struct diagnosis *diagnose_survey(struct arena *arena, const struct survey *survey);
gp_outcome diagnosis_outcome(const struct diagnosis *diagnosis);

/* In order, and each once. */
string_list excluded_hosts(struct arena *arena, const struct diagnosis *diagnosis);

/* Between the files that diagnose. */

void accuse(struct diagnosis *diagnosis, struct suspect suspect);

void accuse_rail(struct diagnosis *diagnosis, size_t rail, enum problem problem,
                 const char *message, const char *fix);

/* "gpu07", or with several rails "gpu07 mlx5_2". */
const char *rail_end_title(struct arena *arena, const struct survey *survey, size_t rail,
                           size_t node);

/* Nodes, NICs, and a switch whose NICs are all bad. */
void blame_ends(struct diagnosis *diagnosis);

/* Returns whether no pair moved anything, which then tells nothing of any one part. */
bool blame_rail(struct diagnosis *diagnosis, size_t rail);

/* What the slow pairs of one rail share when neither end is to blame, and those that are left. */
void blame_paths(struct diagnosis *diagnosis, size_t rail);
void blame_pairs(struct diagnosis *diagnosis, size_t rail, couple_list couples);

#endif
