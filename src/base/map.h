/* A hash table in an arena, keyed by strings or by numbers (never both). A zeroed one is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/arena.h"

#include <stdint.h>

struct map {
    struct map_slot *slots;
    size_t count, room;
    uint64_t secret; /* from an address, which the author of an input cannot know */
};

/* Values are never NULL: that means absent. A string key must outlive the map. */
void *map_get(const struct map *map, const char *key);
void map_put(struct arena *arena, struct map *map, const char *key, void *value);
void *map_get_number(const struct map *map, uint64_t key);
void map_put_number(struct arena *arena, struct map *map, uint64_t key, void *value);

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t count);

#endif
