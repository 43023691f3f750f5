/* Paths as text; nothing here looks at a file. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

#include "base/arena.h"

/* Either may be "", and is then left out. */
const char *path_join(struct arena *arena, const char *folder, const char *name);

/* What follows the last slash. NULL for NULL. */
const char *path_base_name(const char *path);

/* A copy. The root keeps its slash. */
const char *path_without_end_slash(struct arena *arena, const char *path);

#endif
