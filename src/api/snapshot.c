/* Taking a snapshot and saving it. */
#include "read/sysfs/snapshot.h"
#include "api/handles.h"
#include "host/manifest.h"
#include "host/save.h"
#include "read/inputs.h"
#include "report/report.h"

#include <string.h>

struct job {
    const gp_input *source;
    const char *path;
    bool anonymize;
};

static bool pack_snapshot(struct arena *arena, const struct job *job, struct bytes *archive,
                          gp_error *error)
{
    static const gp_input live = {.kind = GP_INPUT_LIVE};
    struct snapshot snapshot;
    if (!snapshot_take(arena, job->source ? job->source : &live, &snapshot, error))
        return false;
    if (job->anonymize)
        snapshot_anonymize(arena, &snapshot);
    fs_memory_add(snapshot.files, MANIFEST_FILE, ENTRY_FILE,
                  manifest_write(arena, &snapshot.probes));
    return pack_tar(arena, snapshot.files, job->path, archive, error);
}

/* The summary is of the archive read back, which also shows that it opens. */
static const char *save_snapshot(struct arena *arena, const struct rendering *rendering,
                                 gp_error *error)
{
    const struct job *job = rendering->subject;
    struct bytes archive;
    if (rendering->format != GP_FORMAT_TEXT && rendering->format != GP_FORMAT_JSON)
        return refuse_format(error);
    if (!pack_snapshot(arena, job, &archive, error))
        return NULL;
    const struct machine *machine = read_machine(
        arena, &(gp_input){GP_INPUT_BYTES, job->path, archive.at, archive.size}, 1, error);
    if (!machine)
        return NULL;
    struct snapshot_summary summary = {machine, archive.size, job->anonymize};
    const char *report = rendering->format == GP_FORMAT_JSON
                             ? snapshot_json(arena, summary)
                             : snapshot_text(arena, summary, rendering->flags);
    return save_file(arena, job->path, archive, error) ? report : NULL;
}

char *gp_snapshot_save(const gp_input *source, const char *path, gp_format format, unsigned flags,
                       gp_error *error)
{
    struct job job = {source, path, flags & GP_SNAPSHOT_ANONYMIZE};
    return render((struct rendering){&job, format, flags, save_snapshot}, error);
}

struct taking {
    struct arena *arena;
    struct job job;
    void *bytes;
    size_t size;
};

static bool take(void *context, gp_error *error)
{
    struct taking *taking = context;
    struct bytes archive;
    if (!pack_snapshot(taking->arena, &taking->job, &archive, error))
        return false;
    if (!(taking->bytes = malloc(archive.size)))
        return fail_memory(error);
    memcpy(taking->bytes, archive.at, taking->size = archive.size);
    return true;
}

void *gp_snapshot_take(const gp_input *source, unsigned flags, size_t *size, gp_error *error)
{
    struct taking taking = {arena_new(),
                            .job = {source, "snapshot.tar.gz", flags & GP_SNAPSHOT_ANONYMIZE}};
    arena_guard(taking.arena, take, &taking, error);
    arena_free(taking.arena);
    *size = taking.size;
    return taking.bytes;
}
