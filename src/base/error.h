/* Filling a gp_error. Each call returns false, so that `return fail(...)` ends a function. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/arena.h"

/* A place in an input. The line is 0 where there is none. */
struct place {
    const char *file;
    unsigned line;
};

#define NOWHERE ((struct place){NULL, 0})

void error_set(gp_error *error, gp_error_code code, struct place place, const char *format, ...)
    PRINTF_LIKE(4, 5);

void error_set_memory(gp_error *error);

/* Macros, so that compilers and analysers see the false. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_input(error, ...) fail(error, GP_ERROR_INPUT, __VA_ARGS__)
#define fail_usage(error, ...) fail(error, GP_ERROR_USAGE, NOWHERE, __VA_ARGS__)
#define fail_limit(error, place, most, what)                                                       \
    fail(error, GP_ERROR_LIMIT, place, "past the limit of %d " what, most)
#define fail_memory(error) (error_set_memory(error), false)

/* "file:line", or "file". */
const char *place_text(struct arena *arena, struct place place);

#endif
