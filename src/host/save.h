/* Writing files. */
#ifndef HOST_SAVE_H
#define HOST_SAVE_H

#include "host/fs_memory.h"

/* A tar archive of files in memory, compressed as the name's ending says. */
bool pack_tar(struct arena *arena, const struct fs *files, const char *name, struct bytes *archive,
              gp_error *error);

/* To a file that exists, and through to the disk. A failure may leave a part of it there. */
bool append_to_file(const char *path, struct bytes content, gp_error *error);

/* Replaces the file whole or not at all. "-" is standard output; a pipe or device is written to. */
bool save_file(struct arena *arena, const char *path, struct bytes content, gp_error *error);

/* libarchive aborts when a name cannot be allocated, so this much must be free before each. */
#define ARCHIVE_HEADROOM ((size_t)64 << 10)

#endif
