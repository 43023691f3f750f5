/* What holds for every output and every error, whatever the input. A breach aborts. */
#ifndef TESTS_FUZZ_SOUND_H
#define TESTS_FUZZ_SOUND_H

#include <gpupath/types.h>

void insist(bool holds, const char *what, const char *text);

/* Frees the text. False for NULL. It is printable, and JSON and SVG are well formed. */
bool is_rendered(char *text, gp_format format);

/* Returns `is_done`. Without it, the error has a code and a printable cause. */
bool explained(bool is_done, const gp_error *error);

/* While this is set, the other libraries' allocations are the judge's own. */
extern _Thread_local bool is_judging;

#endif
