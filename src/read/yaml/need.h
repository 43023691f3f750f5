/* A requirement's YAML. docs/choosing.md defines it. */
#ifndef READ_NEED_H
#define READ_NEED_H

#include "model/need.h"
#include "read/lines.h"

bool need_read(struct arena *arena, const struct lines *lines, struct need *need, gp_error *error);

#endif
