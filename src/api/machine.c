/* Reading a machine and looking at it. */
#include "api/handles.h"
#include "read/inputs.h"
#include "report/export.h"
#include "report/picture/picture.h"
#include "report/report.h"

struct read_job {
    struct arena *arena;
    const gp_input *inputs;
    size_t count;
    gp_machine *machine;
};

static bool read_inputs(void *context, gp_error *error)
{
    struct read_job *job = context;
    job->machine = NEW(job->arena, gp_machine);
    *job->machine =
        (gp_machine){job->arena, read_machine(job->arena, job->inputs, job->count, error)};
    return job->machine->model != NULL;
}

gp_machine *gp_machine_read(const gp_input *inputs, size_t count, gp_error *error)
{
    struct read_job job = {arena_new(), inputs, count, NULL};
    return make_handle(job.arena, read_inputs, &job, error) ? job.machine : NULL;
}

void gp_machine_free(gp_machine *machine)
{
    if (machine)
        arena_free(machine->arena);
}

static node_list devices_of_kind(const struct machine *machine, gp_kind kind)
{
    const node_list lists[] = {[GP_KIND_GPU] = machine->gpus, machine->nics, machine->drives};
    return lists[kind < COUNT_OF(lists) ? kind : GP_KIND_OTHER];
}

size_t gp_machine_device_count(const gp_machine *machine, gp_kind kind)
{
    return devices_of_kind(machine->model, kind).count;
}

const gp_device *gp_machine_device(const gp_machine *machine, gp_kind kind, size_t index)
{
    node_list devices = devices_of_kind(machine->model, kind);
    return index < devices.count ? device_handle(devices.at[index]) : NULL;
}

const gp_device *gp_machine_find(const gp_machine *machine, const char *reference, gp_error *error)
{
    const struct machine *model = machine->model;
    const struct node *device = machine_device(model, reference);
    if (!device)
        error_set(error, GP_ERROR_USAGE, NOWHERE,
                  "no GPU, NIC or drive is named '%s' (GPUs: %zu, NICs: %zu, drives: %zu; 'gpupath "
                  "topo' lists them)",
                  reference, model->gpus.count, model->nics.count, model->drives.count);
    return device_handle(device);
}

gp_class_range gp_machine_class(const gp_machine *machine, const gp_device *a, const gp_device *b)
{
    return class_between(machine->model, device_node(a), device_node(b));
}

static const char *write_topology(struct arena *arena, const struct rendering *rendering,
                                  gp_error *error)
{
    switch (rendering->format) {
    case GP_FORMAT_TEXT:
        return topology_text(arena, rendering->subject, rendering->flags);
    case GP_FORMAT_MATRIX:
        return topology_matrix(arena, rendering->subject, rendering->flags);
    case GP_FORMAT_JSON:
        return topology_json(arena, rendering->subject);
    case GP_FORMAT_YAML:
        return topology_yaml(arena, rendering->subject);
    case GP_FORMAT_SVG:
        return picture_svg(arena, check_plainly(arena, rendering->subject));
    default:
        return refuse_format(error);
    }
}

char *gp_machine_render(const gp_machine *machine, gp_format format, unsigned flags,
                        gp_error *error)
{
    return render((struct rendering){machine->model, format, flags, write_topology}, error);
}

struct guest {
    const struct machine *machine;
    string_list map;
};

static const char *write_nccl_xml(struct arena *arena, const struct rendering *rendering,
                                  gp_error *error)
{
    const struct guest *guest = rendering->subject;
    return topology_nccl_xml(arena, guest->machine, guest->map, error);
}

char *gp_nccl_xml_render(const gp_machine *machine, const char *const *map, size_t count,
                         gp_error *error)
{
    struct guest guest = {machine->model, {(const char **)map, count, count}};
    return render((struct rendering){&guest, .write = write_nccl_xml}, error);
}

struct path {
    const struct machine *machine;
    const struct node *from, *to;
};

static const char *write_path(struct arena *arena, const struct rendering *rendering,
                              gp_error *error)
{
    const struct path *path = rendering->subject;
    if (path->from == path->to) {
        error_set(error, GP_ERROR_USAGE, NOWHERE, "both ends of the path are %s", path->from->id);
        return NULL;
    }
    struct route route =
        route_between(arena, path->machine, path->from, path->to, &(struct what_if){0});
    if (rendering->format == GP_FORMAT_JSON)
        return route_json(arena, path->machine, &route);
    return rendering->format == GP_FORMAT_TEXT
               ? route_text(arena, path->machine, &route, rendering->flags)
               : refuse_format(error);
}

char *gp_path_render(const gp_machine *machine, const gp_device *from, const gp_device *to,
                     gp_format format, unsigned flags, gp_error *error)
{
    struct path path = {machine->model, device_node(from), device_node(to)};
    return render((struct rendering){&path, format, flags, write_path}, error);
}

const char *gp_device_id(const gp_device *device)
{
    return device_node(device)->id;
}

gp_kind gp_device_kind(const gp_device *device)
{
    return device_node(device)->kind;
}

const char *gp_device_address(const gp_device *device)
{
    return device_node(device)->address_text;
}

const char *gp_device_model(const gp_device *device)
{
    return device_node(device)->model;
}

const char *gp_device_name(const gp_device *device, size_t index)
{
    string_list names = device_node(device)->names;
    return index < names.count ? names.at[index] : NULL;
}

int gp_device_numa_node(const gp_device *device)
{
    return device_node(device)->numa;
}
