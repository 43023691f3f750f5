/* Reading many machines at once. */
#include "api/handles.h"
#include "base/path.h"
#include "base/text.h"
#include "host/manifest.h"
#include "host/placement.h"
#include "read/inputs.h"
#include "report/decisions.h"

#include <gpupath/decide.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#define MOST_THREADS 256

struct gp_fleet {
    struct fleet fleet;
    VEC(gp_input) inputs; /* of the members, in their first order */
    void (*watch)(void *context, size_t done, size_t count);
    void *watch_context;
    bool has_run, is_settled;
    bool has_model; /* the golden node, or else the first that can be read */
    root_list model;

    pthread_mutex_t lock; /* of the fleet, its arena, and these two */
    size_t done;
    bool is_short_of_memory;
    atomic_size_t next;
};

struct call {
    struct arena *arena;
    gp_fleet *handle;
    const gp_input *input;
    const struct machine *machine;
    const char *why;
};

static bool make(void *context, gp_error *error)
{
    (void)error;
    struct call *call = context;
    call->handle = NEW(call->arena, gp_fleet);
    *call->handle = (gp_fleet){.fleet.arena = call->arena, .lock = PTHREAD_MUTEX_INITIALIZER};
    return true;
}

gp_fleet *gp_fleet_new(gp_error *error)
{
    struct call call = {.arena = arena_new()};
    return make_handle(call.arena, make, &call, error) ? call.handle : NULL;
}

void gp_fleet_free(gp_fleet *fleet)
{
    if (fleet)
        arena_free(fleet->fleet.arena);
}

static void add_member(gp_fleet *handle, gp_input input)
{
    struct arena *arena = handle->fleet.arena;
    struct member *member = NEW(arena, struct member);
    input.name = arena_strdup(arena, input.name);
    member->file = text_clean(arena, input.name);
    VEC_PUSH(arena, handle->inputs, input);
    VEC_PUSH(arena, handle->fleet.members, member);
}

static bool is_one_machine(string_list names)
{
    return string_list_has(names, "sys") || string_list_has(names, MANIFEST_FILE) ||
           string_list_has(names, "sos_commands") ||
           (string_list_has(names, "bus") && string_list_has(names, "devices"));
}

static bool refuse_if_run(const gp_fleet *handle, gp_error *error)
{
    return !handle->has_run || fail_usage(error, "a fleet runs only once");
}

static bool add(void *context, gp_error *error)
{
    const struct call *call = context;
    const gp_input *input = call->input;
    struct stat status;
    if (!input || !input->name)
        return fail_usage(error, "a node needs an input with a name");
    if (!refuse_if_run(call->handle, error))
        return false;
    bool is_folder =
        input->kind == GP_INPUT_PATH && !stat(input->name, &status) && S_ISDIR(status.st_mode);
    struct arena *scratch = arena_scratch(call->arena);
    struct fs *folder = is_folder ? fs_open_directory(scratch, input->name, NULL) : NULL;
    string_list names = folder ? fs_list(folder, "") : (string_list){0};
    const char *path = path_without_end_slash(scratch, input->name);
    bool holds_nodes = folder && !is_one_machine(names);
    FOR_EACH (name, names)
        if (holds_nodes && *name != '.')
            add_member(call->handle,
                       (gp_input){GP_INPUT_PATH, .name = path_join(scratch, path, name)});
    if (!holds_nodes)
        add_member(call->handle, (gp_input){input->kind, path, input->data, input->size});
    arena_clear(scratch);
    return true;
}

bool gp_fleet_add(gp_fleet *fleet, const gp_input *input, gp_error *error)
{
    return arena_guard(fleet->fleet.arena, add,
                       &(struct call){fleet->fleet.arena, fleet, .input = input}, error);
}

static bool add_missing(void *context, gp_error *error)
{
    const struct call *call = context;
    struct fleet *fleet = &call->handle->fleet;
    if (!call->input->name || !call->why)
        return fail_usage(error, "a missing node needs a name and a reason");
    if (!refuse_if_run(call->handle, error))
        return false;
    const char *why =
        text_clean(call->arena, arena_printf(call->arena, "%s: %s", call->input->name, call->why));
    add_member(call->handle, *call->input);
    fleet->members.at[fleet->members.count - 1]->error = why;
    return true;
}

bool gp_fleet_add_missing(gp_fleet *fleet, const char *name, const char *why, gp_error *error)
{
    gp_input nothing = {GP_INPUT_BYTES, name, "", 0};
    return arena_guard(fleet->fleet.arena, add_missing,
                       &(struct call){fleet->fleet.arena, fleet, &nothing, .why = why}, error);
}

static bool take_golden(void *context, gp_error *error)
{
    const struct call *call = context;
    struct member *golden = NEW(call->arena, struct member);
    if (!refuse_if_run(call->handle, error))
        return false;
    golden->file = arena_strdup(call->arena, call->machine->sources.at[0].file);
    call->handle->model = roots_of(call->arena, call->machine);
    call->handle->has_model = true;
    fleet_take(&call->handle->fleet, golden,
               inventory_of(call->arena, call->machine, call->handle->model, false), NULL);
    call->handle->fleet.golden = golden;
    return true;
}

bool gp_fleet_golden(gp_fleet *fleet, const gp_machine *golden, gp_error *error)
{
    return arena_guard(fleet->fleet.arena, take_golden,
                       &(struct call){fleet->fleet.arena, fleet, .machine = golden->model}, error);
}

void gp_fleet_watch(gp_fleet *fleet, void (*watch)(void *context, size_t done, size_t count),
                    void *context)
{
    fleet->watch = watch;
    fleet->watch_context = context;
}

struct reading {
    gp_fleet *handle;
    struct arena *arena;
    size_t index;
    const struct check *check; /* NULL if it could not be read */
    item_list items;
    gp_error error;
};

static bool read_node(void *context, gp_error *error)
{
    struct reading *reading = context;
    const gp_input *input = &reading->handle->inputs.at[reading->index];
    const struct machine *machine = read_saved_machine(reading->arena, input, error);
    if (!machine)
        return false;
    reading->items = inventory_of(reading->arena, machine, reading->handle->model, false);
    reading->check = check_plainly(reading->arena, machine);
    return true;
}

static bool keep_node(void *context, gp_error *error)
{
    (void)error;
    const struct reading *reading = context;
    struct fleet *fleet = &reading->handle->fleet;
    struct member *member = fleet->members.at[reading->index];
    const gp_error *problem = &reading->error;
    if (member->error)
        return true;
    if (!reading->check) {
        const char *place =
            place_text(fleet->arena, (struct place){*problem->file ? problem->file : member->file,
                                                    problem->line});
        member->error =
            text_clean(fleet->arena, arena_printf(fleet->arena, "%s: %s", place, problem->message));
        return true;
    }
    const struct machine *machine = reading->check->machine;
    if (!reading->handle->has_model) {
        reading->handle->model = roots_of(fleet->arena, machine);
        reading->handle->has_model = true;
    }
    member->host_name =
        text_clean(fleet->arena, machine->host_name ? machine->host_name : machine->name);
    fleet_take(fleet, member, reading->items, reading->check);
    return true;
}

/* False when none is left. */
static bool read_next(gp_fleet *handle, struct arena *arena)
{
    struct reading reading = {handle, arena, .index = atomic_fetch_add(&handle->next, 1)};
    if (reading.index >= handle->inputs.count)
        return false;
    arena_guard(arena, read_node, &reading, &reading.error);
    pthread_mutex_lock(&handle->lock);
    handle->is_short_of_memory |= !arena_guard(handle->fleet.arena, keep_node, &reading, NULL);
    if (handle->watch)
        handle->watch(handle->watch_context, ++handle->done, handle->inputs.count);
    pthread_mutex_unlock(&handle->lock);
    if (arena)
        arena_recycle(arena);
    return true;
}

static void *read_nodes(void *handle)
{
    struct arena *arena = arena_new();
    while (read_next(handle, arena))
        continue;
    arena_free(arena);
    return NULL;
}

static void find_model(gp_fleet *handle)
{
    struct arena *arena = arena_new();
    while (!handle->has_model && read_next(handle, arena))
        continue;
    arena_free(arena);
}

static bool settle(void *context, gp_error *error)
{
    gp_fleet *handle = context;
    struct fleet *fleet = &handle->fleet;
    fleet_settle(fleet);
    if (!fleet->members.count)
        return fail_input(error, NOWHERE, "there is no node to read");
    return handle->is_settled =
               fleet->groups.count || fail_input(error, NOWHERE, "no node can be read: %s",
                                                 fleet->unreadable.at[0]->error);
}

bool gp_fleet_run(gp_fleet *fleet, unsigned threads, gp_error *error)
{
    pthread_t helpers[MOST_THREADS];
    size_t started = 0, wanted = threads ? threads : usable_cpus();
    if (!refuse_if_run(fleet, error))
        return false;
    fleet->has_run = true;
    find_model(fleet);
    while (started + 1 < wanted && started + 1 < fleet->inputs.count && started < MOST_THREADS &&
           thread_start(&helpers[started], read_nodes, fleet, NULL))
        started++;
    read_nodes(fleet);
    while (started)
        pthread_join(helpers[--started], NULL);
    return fleet->is_short_of_memory ? fail_memory(error)
                                     : arena_guard(fleet->fleet.arena, settle, fleet, error);
}

gp_outcome gp_fleet_outcome(const gp_fleet *fleet)
{
    return fleet->is_settled ? fleet_outcome(&fleet->fleet) : GP_OUTCOME_INCOMPLETE;
}

static const char *write_fleet(struct arena *arena, const struct rendering *rendering,
                               gp_error *error)
{
    if (!rendering->subject) {
        error_set(error, GP_ERROR_USAGE, NOWHERE, "the fleet has not been run");
        return NULL;
    }
    switch (rendering->format) {
    case GP_FORMAT_TEXT:
        return fleet_text(arena, rendering->subject, rendering->flags);
    case GP_FORMAT_JSON:
        return fleet_json(arena, rendering->subject);
    case GP_FORMAT_CSV:
        return fleet_csv(arena, rendering->subject);
    default:
        return refuse_format(error);
    }
}

char *gp_fleet_render(const gp_fleet *fleet, gp_format format, unsigned flags, gp_error *error)
{
    return render(
        (struct rendering){fleet->is_settled ? &fleet->fleet : NULL, format, flags, write_fleet},
        error);
}
