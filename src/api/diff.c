/* One state of a machine against another. */
#include "api/handles.h"
#include "report/decisions.h"

#include <gpupath/decide.h>

struct gp_diff {
    struct arena *arena;
    const struct diff *diff;
};

struct call {
    struct arena *arena;
    const gp_machine *before, *now;
    gp_diff *handle;
};

static bool make_diff(void *context, gp_error *error)
{
    (void)error;
    struct call *call = context;
    gp_diff *handle = call->handle = NEW(call->arena, gp_diff);
    *handle =
        (gp_diff){call->arena, diff_machines(call->arena, call->before->model, call->now->model)};
    return true;
}

gp_diff *gp_diff_new(const gp_machine *before, const gp_machine *now, gp_error *error)
{
    struct call call = {arena_new(), before, now, NULL};
    return make_handle(call.arena, make_diff, &call, error) ? call.handle : NULL;
}

void gp_diff_free(gp_diff *diff)
{
    if (diff)
        arena_free(diff->arena);
}

gp_outcome gp_diff_outcome(const gp_diff *diff)
{
    return diff->diff->is_worse ? GP_OUTCOME_FAILED : GP_OUTCOME_OK;
}

static const char *write_diff(struct arena *arena, const struct rendering *rendering,
                              gp_error *error)
{
    if (rendering->format == GP_FORMAT_JSON)
        return diff_json(arena, rendering->subject);
    return rendering->format == GP_FORMAT_TEXT
               ? diff_text(arena, rendering->subject, rendering->flags)
               : refuse_format(error);
}

char *gp_diff_render(const gp_diff *diff, gp_format format, unsigned flags, gp_error *error)
{
    return render((struct rendering){diff->diff, format, flags, write_diff}, error);
}
