/* The file that `prove -o` writes. */
#ifndef READ_RESULTS_H
#define READ_RESULTS_H

#include "model/result.h"
#include "read/lines.h"

/* The line with the key that results are known by. */
bool opens_results(const char *line);

bool looks_like_results(const struct lines *lines);

/* NULL on error. */
const struct result *results_read(struct arena *arena, struct lines *lines, gp_error *error);

#endif
