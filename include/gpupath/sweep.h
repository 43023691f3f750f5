/*
 * libgpupath's sweep of a cluster. One process leads, with a gp_sweep; every process, that one too,
 * has a gp_sweeper. The caller carries orders and answers between them, as gpupath-mpi does over
 * MPI. Those are text that only this release need understand. A setting has the name and the value
 * of the command's long option (docs/sweeping.md). The structs here are the library's to allocate,
 * and only ever grow at their end.
 */
#ifndef GPUPATH_SWEEP_H
#define GPUPATH_SWEEP_H

#include <gpupath/fabric.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gp_sweep gp_sweep;
typedef struct gp_sweeper gp_sweeper;

/* The leader: make one, change its settings, add the ranks, take its steps, read it. */

gp_sweep *gp_sweep_new(gp_error *error);

/* In place of that, what a sweep saved, finished or not: its folder, or the rounds in it. */
gp_sweep *gp_sweep_read(const gp_input *input, gp_error *error);
void gp_sweep_free(gp_sweep *sweep);

bool gp_sweep_set(gp_sweep *sweep, const char *name, const char *value, gp_error *error);

/* To name switches and cables. It must outlive the sweep. */
bool gp_sweep_fabric(gp_sweep *sweep, const gp_fabric *fabric, gp_error *error);

/* The next rank, from 0, which is the leader's own. Those with the same node's name share its NICs.
 */
bool gp_sweep_add_rank(gp_sweep *sweep, const char *node, const char *host, gp_error *error);

typedef struct gp_sweep_step {
    const char *rail;            /* NULL while the nodes get ready */
    unsigned round, full_rounds; /* from 0; a round past the full ones is a retest */
    size_t pairs;
    double patience; /* in seconds: a rank that has not answered by then is given up */
} gp_sweep_step;

/* Ends and saves the last step, and starts another; or sets *step to NULL, when all is done. */
bool gp_sweep_next(gp_sweep *sweep, const gp_sweep_step **step, gp_error *error);

/* For that rank's gp_sweeper_obey; NULL if it rests. It lasts as long as the step. */
const char *gp_sweep_order(const gp_sweep *sweep, size_t rank);

/* What that returned; or, where it failed, the error's message. */
bool gp_sweep_answer(gp_sweep *sweep, size_t rank, const char *answer, gp_error *error);

/* Where it saves, once it has begun; or NULL. */
const char *gp_sweep_folder(const gp_sweep *sweep);

/* Judges what has been measured. One that has run also saves its reports in its folder;
 * after a system error, which is one of saving, it is judged all the same. */
bool gp_sweep_conclude(gp_sweep *sweep, gp_error *error);

/* Failed if there is a suspect; else incomplete, unless it ran to its end and cleared every node.
 */
gp_outcome gp_sweep_outcome(const gp_sweep *sweep);

/* As text, JSON, CSV or SVG; and the hosts to leave out of a job. Each is the caller's to free().
 */
char *gp_sweep_render(const gp_sweep *sweep, gp_format format, unsigned flags, gp_error *error);
char *gp_sweep_exclusions_render(const gp_sweep *sweep, gp_error *error);

/* A node's part */

gp_sweeper *gp_sweeper_new(gp_error *error);
void gp_sweeper_free(gp_sweeper *sweeper);

/* Returns the answer, which lasts until the next order. A measurement that fails is an answer. */
const char *gp_sweeper_obey(gp_sweeper *sweeper, const char *order, gp_error *error);

/* For the transport "mpi", the caller moves the data: both ranks of a pair get one of these. */
typedef struct gp_exchange {
    size_t partner;
    bool leads;      /* only that one need fill in the results */
    unsigned serial; /* the same for both, and new for each step */
    void *buffer;    /* in the memory that was set */
    size_t size;
    double bandwidth_seconds, latency_seconds, timeout;
    double gbps, latency_us; /* the results */
} gp_exchange;

/* `takes` says whether it can be given a pointer to "cuda" or to "hip" memory. */
void gp_sweeper_carry(gp_sweeper *sweeper, bool (*takes)(void *context, const char *memory),
                      bool (*exchange)(void *context, gp_exchange *exchange, gp_error *error),
                      void *context);

#ifdef __cplusplus
}
#endif

#endif
