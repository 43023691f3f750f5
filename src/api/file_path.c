/* The routes between a device and a file system. */
#include "analysis/load.h"
#include "api/handles.h"
#include "base/path.h"
#include "base/text.h"
#include "host/backing.h"
#include "report/report.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct question {
    const struct machine *machine;
    const struct node *device;
    const char *path;
    bool is_written;
};

/* A saved machine has only the mounts of its drives, so a path below one could be on another. */
static bool find_saved_mount(struct arena *arena, const struct question *question,
                             struct mount_point *found, gp_error *error)
{
    string_list points = {0};
    const char *wanted = path_without_end_slash(arena, question->path);
    FOR_EACH (mount, question->machine->mounts) {
        if (text_equal(mount.path, wanted))
            *found = mount;
        VEC_PUSH(arena, points, mount.path);
    }
    return found->path ||
           fail_usage(error, "no drive in the inputs is mounted at '%s'%s%s", wanted,
                      points.count ? "; they have " : "; a snapshot shows the mounts",
                      string_list_join(arena, points, ", "));
}

static bool find_mount(struct arena *arena, const struct question *question,
                       struct mount_point *found, gp_error *error)
{
    if (!question->machine->is_live)
        return find_saved_mount(arena, question, found, error);
    struct fs *root = fs_open_directory(arena, "/", error);
    if (!root || access(question->path, F_OK))
        return root && fail(error, GP_ERROR_SYSTEM, (struct place){question->path, 0}, "%s",
                            strerror(errno));
    struct backing backing = backing_of_path(root, question->path);
    *found =
        (struct mount_point){question->path, backing.file_system, backing.source, backing.devices};
    return true;
}

static const char *write_routes(struct arena *arena, const struct rendering *rendering,
                                gp_error *error)
{
    const struct question *question = rendering->subject;
    const struct machine *machine = question->machine;
    const char *path = text_clean(arena, question->path), *id = question->device->id;
    struct file_routes file = {question->is_written ? id : path, question->is_written ? path : id,
                               .farthest = CLASS_UNKNOWN};
    if (!find_mount(arena, question, &file.mount, error))
        return NULL;
    file.devices = machine_devices(arena, machine, file.mount.disks);
    file.routes = NEW_ARRAY(arena, struct route, file.devices.count);
    FOR_EACH (peer, file.devices) {
        if (peer == question->device) {
            error_set(error, GP_ERROR_USAGE, NOWHERE, "%s is on %s itself", path, id);
            return NULL;
        }
        struct route route = file.routes[peer_index] =
            route_between(arena, machine, question->is_written ? question->device : peer,
                          question->is_written ? peer : question->device, &(struct what_if){0});
        file.is_upper_bound |= route.is_upper_bound;
        if (!peer_index || class_rank(route.path_class) > class_rank(file.farthest))
            file.farthest = route.path_class;
    }
    file.ceiling_gbps = routes_total(arena, file.routes, file.devices.count, &file.bottleneck);
    if (rendering->format == GP_FORMAT_JSON)
        return file_routes_json(arena, machine, &file);
    return rendering->format == GP_FORMAT_TEXT
               ? file_routes_text(arena, machine, &file, rendering->flags)
               : refuse_format(error);
}

char *gp_file_path_render(const gp_machine *machine, const gp_device *device, const char *path,
                          bool is_written, gp_format format, unsigned flags, gp_error *error)
{
    struct question question = {machine->model, device_node(device), path, is_written};
    return render((struct rendering){&question, format, flags, write_routes}, error);
}
