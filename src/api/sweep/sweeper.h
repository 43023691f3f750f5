/* A node's part in a sweep. An order is a JSON object whose "do" names one of sweeper.c's tasks. */
#ifndef API_SWEEP_SWEEPER_H
#define API_SWEEP_SWEEPER_H

#include "api/sweep/options.h"

#include <gpupath/sweep.h>
#include <jansson.h>

struct gp_sweeper {
    struct arena *arena;
    struct arena *held;  /* what one sweep has opened */
    struct arena *order; /* the latest order, and its answer */
    struct sweep_options options;
    const struct machine *machine; /* NULL if it cannot be read */
    VEC(struct site *) sites;      /* of each rail; NULL where it has no end */
    void *buffer;                  /* for the carrier */
    size_t buffer_size;

    bool (*takes)(void *context, const char *memory);
    bool (*exchange)(void *context, gp_exchange *exchange, gp_error *error);
    void *context;
};

/* Each answers with what went "out" and came "in", and the "latency". NULL is exhaustion. */
json_t *errand_measure(gp_sweeper *sweeper, const struct site *site, const json_t *order);
json_t *errand_exchange(gp_sweeper *sweeper, const json_t *order);

#endif
