#include "api/handles.h"

#include <string.h>

struct job {
    struct arena *arena;
    struct rendering rendering;
    char *text;
};

static bool write_and_copy(void *context, gp_error *error)
{
    struct job *job = context;
    const char *text = job->rendering.write(job->arena, &job->rendering, error);
    return text && ((job->text = strdup(text)) || fail_memory(error));
}

char *render(struct rendering rendering, gp_error *error)
{
    struct job job = {arena_new(), rendering, NULL};
    arena_guard(job.arena, write_and_copy, &job, error);
    arena_free(job.arena);
    return job.text;
}

const char *refuse_format(gp_error *error)
{
    error_set(error, GP_ERROR_USAGE, NOWHERE, "this report does not come in that format");
    return NULL;
}

bool make_handle(struct arena *arena, bool (*make)(void *context, gp_error *error), void *context,
                 gp_error *error)
{
    bool is_made = arena_guard(arena, make, context, error);
    if (!is_made)
        arena_free(arena);
    return is_made;
}
