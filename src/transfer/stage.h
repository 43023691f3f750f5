/*
 * The memory side of one stream: it readies messages for the transport, or takes them from it, by
 * the GPU's route, and verifies them. Message n of a stream is in slot n modulo the ring's slots.
 */
#ifndef TRANSFER_STAGE_H
#define TRANSFER_STAGE_H

#include "transfer/memory/memory.h"
#include "transfer/pattern.h"
#include "transfer/plan.h"

#define MOST_COPIES 8

/* The buffer that the transport reads or writes. */
struct ring {
    char *host;            /* NULL when it is in the GPU */
    const struct gpu *gpu; /* NULL when it is not */
    uint64_t address, slots, size;
};

struct stage_setup {
    const struct plan *plan;
    const struct gpu *gpu;
    int route;
    struct locality locality;
    struct pattern pattern;
    bool is_source;
    uint64_t window;       /* messages that the stage and the transport may hold between them */
    bool needs_every_slot; /* no two messages under way may share one */
    bool needs_payload;    /* a source's, that cannot be compressed */
};

struct stage {
    struct stage_setup setup;
    struct ring ring;
    bool handles_messages; /* false when the ring is all there is, and nobody looks at it */
    bool found_wrong_byte;
    uint64_t started, finished; /* messages */

    gpu_address device;
    char *pinned;  /* the host's side of each copy */
    char *witness; /* where a GPU's messages are made or checked */
    gpu_queue queue;
    struct {
        gpu_marker marker;
        uint64_t end;
    } copies[MOST_COPIES];
    unsigned copies_started, copies_finished;
};

static inline uint64_t least_of(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

bool stage_open(struct arena *arena, struct stage *stage, struct stage_setup setup,
                gp_error *error);

/* The host and GPU memory that stage_open would take. */
uint64_t stage_footprint(const struct stage_setup *setup);

/* Whether the transport has to wait for it, and it for the transport, message by message. */
bool stage_handles_messages(const struct stage_setup *setup);

/*
 * Does what can be done now that the transport has completed that many messages. A source readies
 * none past the limit. A sink saves messages up for one copy, until their number reaches the limit.
 */
bool stage_advance(struct stage *stage, uint64_t completed, uint64_t limit, gp_error *error);

/* The messages before this one are the transport's, to send or to fill. */
static inline uint64_t stage_available(const struct stage *stage)
{
    return stage->finished + (stage->setup.is_source ? 0 : stage->setup.window);
}

static inline bool stage_is_busy(const struct stage *stage)
{
    return stage->started != stage->finished;
}

#endif
