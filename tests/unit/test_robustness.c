/* Failed allocations and damaged inputs end in an error or an answer, never in a crash or a leak.
 */
#include "unit.h"

#include "../fuzz/sound.c" // NOLINT(bugprone-suspicious-include)
#include "../fuzz/use.c"   // NOLINT(bugprone-suspicious-include)

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <malloc.h>

#define LARGEST_SAMPLE 16384
#define UNWATCHED __attribute__((no_sanitize("address", "thread", "undefined")))

/* Defined in this program, the allocator's calls serve jansson, expat, libyaml and libarchive too.
 * Behind them stands a sanitizer's, or else glibc's. */
void *__interceptor_realloc(void *memory, size_t size) __attribute__((weak));
void __interceptor_free(void *memory) __attribute__((weak));
void *__interceptor_calloc(size_t count, size_t size) __attribute__((weak));
void *__libc_realloc(void *memory, size_t size);
void __libc_free(void *memory);
void *__libc_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);

static struct {
    bool is_on, has_failed, spares_libraries;
    long calls_left; /* until one fails; negative for never */
    long held, most; /* bytes */
    long wanted;     /* what would have been held, had the first failure not been */
} famine;

extern const char __executable_start[], etext[];

static UNWATCHED bool must_fail(size_t size, const char *caller)
{
    bool counts = !famine.spares_libraries || (caller >= __executable_start && caller < etext);
    if (!famine.is_on || is_judging ||
        ((!counts || famine.calls_left-- != 0) && famine.held + (long)size <= famine.most))
        return false;
    if (!famine.has_failed)
        famine.wanted = famine.held + (long)size;
    famine.has_failed = true;
    errno = ENOMEM;
    return true;
}

static UNWATCHED void *counted(void *memory, long sign)
{
    if (famine.is_on && memory)
        famine.held += sign * (long)malloc_usable_size(memory);
    return memory;
}

static UNWATCHED void *resize(void *memory, size_t size, const char *caller)
{
    if (must_fail(size, caller))
        return NULL;
    return counted(
        (__interceptor_realloc ? __interceptor_realloc : __libc_realloc)(counted(memory, -1), size),
        1);
}

UNWATCHED void *__wrap_calloc(size_t count, size_t size)
{
    if (must_fail(count * size, __builtin_return_address(0)))
        return NULL;
    return counted((__interceptor_calloc ? __interceptor_calloc : __libc_calloc)(count, size), 1);
}

void *calloc(size_t count, size_t size) __attribute__((alias("__wrap_calloc")));

UNWATCHED void *malloc(size_t size)
{
    return resize(NULL, size, __builtin_return_address(0));
}

UNWATCHED void *realloc(void *memory, size_t size)
{
    return resize(memory, size, __builtin_return_address(0));
}

UNWATCHED void free(void *memory)
{
    (__interceptor_free ? __interceptor_free : __libc_free)(counted(memory, -1));
}

/* For the kind of the sample in hand. */
static bool (*use_everything)(const gp_input *input, gp_error *error);

static void for_each_sample(void (*test)(const char *bytes, size_t size))
{
    static const struct kind {
        const char *pattern;
        bool (*use)(const gp_input *input, gp_error *error);
    } kinds[] = {{SAMPLES "/*", use_machine},
                 {SAMPLES "/snapshot*", use_snapshot},
                 {SAMPLES "/lspci*", use_fleet},
                 {OTHER_SAMPLES "/fabric*", use_fabric},
                 {OTHER_SAMPLES "/need*", use_need},
                 {OTHER_SAMPLES "/catalog*", use_catalog},
                 {OTHER_SAMPLES "/cluster*", use_cluster},
                 {SAMPLES "/../cluster/samples/rounds*", use_sweep},
                 {0}};
    for (const struct kind *kind = kinds; kind->use; kind++) {
        glob_t samples;
        use_everything = kind->use;
        assert_int_equal(glob(kind->pattern, 0, NULL, &samples), 0);
        for (size_t i = 0; i < samples.gl_pathc; i++) {
            char bytes[LARGEST_SAMPLE];
            FILE *file = fopen(samples.gl_pathv[i], "rb");
            size_t size = fread(bytes, 1, sizeof bytes, file);
            assert_true(size && feof(file));
            fclose(file);
            test(bytes, size);
        }
        globfree(&samples);
    }
}

/* Whether an allocation failed. */
static bool starved(const char *bytes, size_t size, long calls, long most)
{
    gp_error error = {0};
    famine.calls_left = calls, famine.most = most, famine.held = 0, famine.has_failed = false;
    famine.is_on = true;
    bool done = use_everything(&(gp_input){GP_INPUT_BYTES, "sample", bytes, size}, &error);
    famine.is_on = false;
    /* A fleet tells of each node's error in its own. */
    assert_true(done || (famine.has_failed && strstr(error.message, "out of memory")));
    assert_true(done || error.code == GP_ERROR_MEMORY || use_everything == use_fleet);
    return famine.has_failed;
}

static void fail_one_call(const char *bytes, size_t size)
{
    long calls = 0;
    /* libarchive and jansson's parser cannot survive this; a cap is what they are kept from. */
    famine.spares_libraries = *bytes == '{' || *bytes == '\x1f';
    while (starved(bytes, size, calls, LONG_MAX))
        calls += 1 + calls / 25;
    assert_true(calls > 0);
}

/* As under ulimit -v: each cap is just past what the one before refused. */
static void cap_memory(const char *bytes, size_t size)
{
    long most = 0;
    while (starved(bytes, size, -1, most))
        most = famine.wanted + most / 25;
    assert_true(most > 0);
}

static void one_failed_allocation(void **state)
{
    (void)state;
    for_each_sample(fail_one_call);
}

static void a_cap_on_memory(void **state)
{
    (void)state;
    for_each_sample(cap_memory);
}

static size_t random_below(uint64_t *state, size_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % bound;
}

static void damage(const char *bytes, size_t size)
{
    uint64_t state = size;
    for (int round = 0; round < 150; round++) {
        char copy[LARGEST_SAMPLE];
        memcpy(copy, bytes, size);
        size_t to = random_below(&state, size), from = random_below(&state, size);
        size_t length = 1 + random_below(&state, round % 2 ? 2 : 40);
        if (to + length <= size && from + length <= size)
            memcpy(copy + to, bytes + from, length);
        gp_error error;
        if (!use_everything(&(gp_input){GP_INPUT_BYTES, "sample", copy, round % 3 ? size : from},
                            &error)) {
            assert_int_equal(error.code, GP_ERROR_INPUT);
            assert_non_null(
                strstr(use_everything == use_fleet ? error.message : error.file, "sample"));
        }
    }
}

static void damaged_inputs(void **state)
{
    (void)state;
    for_each_sample(damage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_cap_on_memory),
                                       cmocka_unit_test(one_failed_allocation),
                                       cmocka_unit_test(damaged_inputs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
