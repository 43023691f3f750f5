/* Disjoint sets of the numbers below a count, which start apart. */
#ifndef BASE_SETS_H
#define BASE_SETS_H

#include "base/arena.h"

size_t *sets_new(struct arena *arena, size_t count);

/* The same for all members of one set. */
size_t set_of(size_t *sets, size_t index);
void sets_join(size_t *sets, size_t a, size_t b);

#endif
