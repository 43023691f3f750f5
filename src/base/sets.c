#include "base/sets.h"

size_t *sets_new(struct arena *arena, size_t count)
{
    size_t *sets = NEW_ARRAY(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        sets[i] = i;
    return sets;
}

size_t set_of(size_t *sets, size_t index)
{
    while (sets[index] != index)
        index = sets[index] = sets[sets[index]];
    return index;
}

void sets_join(size_t *sets, size_t a, size_t b)
{
    size_t set = set_of(sets, b);
    sets[set_of(sets, a)] = set;
}
