/* Host names in the short form that Slurm and pdsh take. */
#ifndef BASE_HOST_RANGES_H
#define BASE_HOST_RANGES_H

#include "base/vec.h"

/* "gpu[001-128,130],login1". The names must be sorted by string_list_sort. */
const char *host_ranges(struct arena *arena, string_list names);

#endif
