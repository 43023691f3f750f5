/* A snapshot is the files that the sysfs reader read, a few more for other tools, and a manifest.
 */
#ifndef READ_SNAPSHOT_H
#define READ_SNAPSHOT_H

#include "host/probes.h"

struct snapshot {
    struct fs *files; /* in memory */
    struct probes probes;
};

/* Of the live machine, or of a directory or archive. The manifest is not yet among the files. */
bool snapshot_take(struct arena *arena, const gp_input *input, struct snapshot *snapshot,
                   gp_error *error);

/* Replaces or drops all that could identify the machine, and keeps every answer the same. */
void snapshot_anonymize(struct arena *arena, struct snapshot *snapshot);

#endif
