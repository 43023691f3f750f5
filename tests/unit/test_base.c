/* Arenas and maps, where no input shows them plainly. */
#include "unit.h"

#include "base/map.h"

#include <string.h>
#include <time.h>

static bool pass_a_megabyte(void *arena, gp_error *error)
{
    (void)error;
    struct arena *scratch = arena_scratch(arena);
    for (int i = 0; i < 100; i++) {
        arena_alloc(scratch, (1 << 20) + 1, 1);
        arena_clear(scratch);
    }
    return arena_alloc(arena_scratch(arena), (1 << 20) + 1, 1);
}

static void a_budget_counts_what_is_held(void **state)
{
    struct arena *arena = arena_new();
    gp_error error;
    (void)state;
    assert_true(arena_guard_within(arena, 2 << 20, pass_a_megabyte, arena, &error));
    assert_true(arena_guard_within(arena, 2 << 20, pass_a_megabyte, arena, &error));
    assert_false(arena_guard_within(arena, 1 << 20, pass_a_megabyte, arena, &error));
    assert_int_equal(error.code, GP_ERROR_LIMIT);
    assert_non_null(strstr(error.message, "limit of 1 MiB"));
    assert_true(arena_guard(arena, pass_a_megabyte, arena, &error));
    arena_free(arena);
}

/* Only a build without AddressSanitizer uses a block again. */
static void recycled_memory_is_zeroed(void **state)
{
    static const char zeros[1000];
    struct arena *arena = arena_new();
    (void)state;
    for (size_t round = 0; round < 200; round++) {
        for (size_t i = 0; i < round * 37 % 101; i++) {
            char *piece = arena_alloc(arena, sizeof zeros - round, 1);
            assert_memory_equal(piece, zeros, sizeof zeros - round);
            memset(piece, 1, sizeof zeros - round);
        }
        arena_recycle(arena);
    }
    arena_free(arena);
}

#define CHOICES 16

/* For each set bit, a change to one word that a change to the next undoes in hash_bytes. */
static const char *colliding_name(struct arena *arena, unsigned number)
{
    uint64_t words[2 * CHOICES];
    memset(words, 'a', sizeof words);
    for (size_t bit = 0; bit < CHOICES; bit++)
        if (number >> bit & 1) {
            words[2 * bit] ^= UINT64_C(1) << 63 | UINT64_C(1) << 31;
            words[2 * bit + 1] ^= UINT64_C(1) << 63 | UINT64_C(1) << 34;
        }
    return arena_strndup(arena, (const char *)words, sizeof words);
}

static void names_made_to_collide_do_not_slow_a_map(void **state)
{
    struct arena *arena = arena_new();
    struct map map = {0};
    const char *first = colliding_name(arena, 0);
    clock_t start = clock();
    (void)state;
    for (unsigned i = 0; i < 1U << CHOICES; i++) {
        const char *name = colliding_name(arena, i);
        assert_true(hash_bytes(i, name, strlen(name)) == hash_bytes(i, first, strlen(first)));
        map_put(arena, &map, name, arena);
        assert_true(i % 1024 || clock() - start < 3 * CLOCKS_PER_SEC);
    }
    assert_int_equal(map.count, 1U << CHOICES);
    assert_ptr_equal(map_get(&map, first), arena);
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_budget_counts_what_is_held),
                                       cmocka_unit_test(recycled_memory_is_zeroed),
                                       cmocka_unit_test(names_made_to_collide_do_not_slow_a_map)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
