#include "mpi/commands.h"
#include "mpi/roll.h"
#include "mpi/world.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct gathering {
    struct roll roll;
    struct answer *answers; /* of each rank; their bytes are our own */
    const char *folder;
};

static const char *order_for(void *context, int rank)
{
    return ((struct gathering *)context)->roll.members[rank].is_first ? "" : NULL;
}

static void hear(void *context, int rank, struct answer answer)
{
    answer.bytes = memcpy(world_allocate(answer.size + 1, 1), answer.bytes, answer.size);
    ((struct gathering *)context)->answers[rank] = answer;
}

static bool make_folder(const char *folder, gp_error *error)
{
    if (!folder || !mkdir(folder, 0777) || errno == EEXIST)
        return true;
    *error = (gp_error){.code = GP_ERROR_SYSTEM};
    snprintf(error->file, sizeof error->file, "%s", folder);
    snprintf(error->message, sizeof error->message, "cannot make this folder: %s", strerror(errno));
    return false;
}

static bool add_node(gp_fleet *fleet, const char *folder, const char *node, struct answer answer,
                     gp_error *error)
{
    char path[PATH_MAX + NAME_MAX];
    int start =
        snprintf(path, PATH_MAX, "%.*s%s", PATH_MAX - 2, folder ? folder : "", folder ? "/" : "");
    snprintf(path + start, NAME_MAX, "%s.tar.gz", node);
    for (char *slash; (slash = strchr(path + start, '/'));)
        *slash = '_';
    gp_input snapshot = {GP_INPUT_BYTES, path, answer.bytes, answer.size};
    if (!answer.bytes || answer.has_failed)
        return gp_fleet_add_missing(fleet, node, answer.bytes ? answer.bytes : "it did not answer",
                                    error);
    char *summary = folder ? gp_snapshot_save(&snapshot, path, GP_FORMAT_TEXT, 0, error) : NULL;
    bool is_kept = summary || !folder;
    free(summary);
    return is_kept && gp_fleet_add(fleet, &snapshot, error);
}

static bool gather(gp_fleet *fleet, void *context, gp_error *error)
{
    struct gathering *gathering = context;
    if (!make_folder(gathering->folder, error) || !roll_call(&gathering->roll, error))
        return false;
    world_canvass(&(struct canvass){DUTY_SNAPSHOT, SECONDS_TO_ANSWER, order_for, hear, gathering});
    for (size_t i = 0; i < gathering->roll.count; i++) {
        const struct member *member = &gathering->roll.members[i];
        if (member->is_first &&
            !add_node(fleet, gathering->folder, member->node, gathering->answers[i], error))
            return false;
    }
    return true;
}

static int run(const struct arguments *arguments)
{
    if (arguments->operand_count)
        return report_usage(
            arguments->command,
            "check reads the nodes that it runs on; for saved ones, use 'gpupath fleet'");
    struct gathering gathering = {.answers =
                                      world_allocate((size_t)world_size(), sizeof(struct answer)),
                                  option_value(arguments, "save")};
    int status = report_fleet(arguments, 0, gather, &gathering);
    for (size_t i = 0; i < gathering.roll.count; i++)
        free((char *)gathering.answers[i].bytes);
    free(gathering.answers);
    roll_free(&gathering.roll);
    return status;
}

static const struct option_spec options[] = {
    {"save", '\0', "FOLDER", "keep each node's snapshot here"},
    OPTIONS_OF_A_FLEET,
    {0},
};

const struct command check_nodes_command = {
    "check",
    "",
    "Have every node check itself, and show how the odd ones differ.",
    options,
    "  srun --ntasks-per-node=1 gpupath-mpi check\n"
    "  mpirun --map-by node gpupath-mpi check --save nodes\n",
    run};
