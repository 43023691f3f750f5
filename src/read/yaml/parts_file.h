/* The files of a catalog of parts. docs/parts.md has the format. */
#ifndef READ_PARTS_FILE_H
#define READ_PARTS_FILE_H

#include "catalog/parts.h"

#include <gpupath/gpupath.h>

/* The built-in parts, and then the user's own files, whose entries replace those. NULL on error. */
const struct catalog *catalog_read(struct arena *arena, const gp_input *files, size_t count,
                                   gp_error *error);

#endif
