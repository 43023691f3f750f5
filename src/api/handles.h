/* What stands behind the public handles, and the frame that every rendering call shares. */
#ifndef API_HANDLES_H
#define API_HANDLES_H

#include "model/machine.h"

#include <gpupath/gpupath.h>

struct gp_machine {
    struct arena *arena;
    const struct machine *model;
};

static inline const gp_device *device_handle(const struct node *node)
{
    return (const gp_device *)node;
}

static inline const struct node *device_node(const gp_device *device)
{
    return (const struct node *)device;
}

/* As arena_guard, for a call that makes a handle in a new arena; frees that on failure. */
bool make_handle(struct arena *arena, bool (*make)(void *context, gp_error *error), void *context,
                 gp_error *error);

/* NULL until it has run. */
const struct check *check_result(const gp_check *check);

struct gp_fabric;
const struct fabric *fabric_model(const struct gp_fabric *fabric);

struct rendering {
    const void *subject;
    gp_format format;
    unsigned flags;
    /* The report, or NULL with the error set. */
    const char *(*write)(struct arena *arena, const struct rendering *rendering, gp_error *error);
};

/* Writes in an arena of its own, and returns a copy for the caller to free. */
char *render(struct rendering rendering, gp_error *error);

/* Returns NULL. */
const char *refuse_format(gp_error *error);

#endif
