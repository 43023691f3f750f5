/* The leader of a sweep. Each stage gives orders to ranks, and then hears their answers. */
#ifndef API_SWEEP_LEADER_H
#define API_SWEEP_LEADER_H

#include "api/sweep/options.h"
#include "report/sweeps.h"
#include "sweep/schedule.h"

#include <gpupath/sweep.h>

enum stage { STAGE_NEW, STAGE_INTRODUCING, STAGE_OPENING, STAGE_MEASURING, STAGE_DONE };

struct rank {
    const char *node, *host;
    const char *order, *answer; /* of this step */
};

/* How to reach one end of a rail. */
struct post {
    const char *address, *gpu;
    unsigned port;
    double gbps; /* its port's, or NAN */
};

struct crew {
    VEC(int) ranks;     /* empty for a node that a resumed sweep has lost */
    struct post *posts; /* of each rail */
};

struct gp_sweep {
    struct arena *arena, *step_arena, *verdict_arena;
    struct sweep_options options;
    struct survey survey;
    enum stage stage;
    VEC(struct rank) ranks;
    struct crew *crews; /* of each node */
    const struct fabric *fabric;
    const char *folder;  /* NULL if it saves nothing */
    gp_error save_error; /* of a round; its code is 0 while all are saved */
    bool is_resumed;
    VEC(size_t) unheard; /* nodes that fell silent since any but the leader's last answered */

    gp_sweep_step step;
    unsigned serial;
    size_t rail;
    match_list matches;

    const struct diagnosis *diagnosis; /* NULL until it is concluded */
};

/* leader.c */

/* Takes over the order. With settings, it starts the rank's sweeper afresh. */
const char *order_text(gp_sweep *sweep, json_t *order, bool has_settings);

/* NULL, and the node is then silent, if that rank of it gave no answer. */
const json_t *hear_rank(gp_sweep *sweep, struct arena *arena, size_t node, int rank);

/* roster.c: from ranks to nodes, new or resumed. */
bool roster_call(gp_sweep *sweep, gp_error *error);

/* setup.c */
void order_introductions(gp_sweep *sweep);
bool hear_introductions(gp_sweep *sweep, gp_error *error);
void lay_rails_of_ranks(gp_sweep *sweep);

/* opening.c */
bool order_openings(gp_sweep *sweep, gp_error *error);
bool hear_openings(gp_sweep *sweep, gp_error *error);

/* rounds.c */

/* False when no round is left. */
bool order_round(gp_sweep *sweep);

/* False if the leader has lost the others. */
bool hear_round(gp_sweep *sweep);

/* folder.c */

/* Makes and locks it; with --resume, reads what it holds. */
bool folder_open(gp_sweep *sweep, gp_error *error);
bool folder_read(gp_sweep *sweep, const gp_input *input, gp_error *error);
bool folder_save_start(gp_sweep *sweep, gp_error *error);

/* With no news, all rounds anew. The sweep outlives a failure, which saving the reports tells. */
void folder_save_round(gp_sweep *sweep, const struct round_news *news);
bool folder_save_reports(gp_sweep *sweep, gp_error *error);

#endif
