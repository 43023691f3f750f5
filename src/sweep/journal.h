/*
 * A sweep's saved rounds, as lines of JSON (docs/sweeping.md): a heading, a line for each node, and
 * then one for each round of each rail. read/ reads them, and report/ writes them.
 */
#ifndef SWEEP_JOURNAL_H
#define SWEEP_JOURNAL_H

#include "base/vec.h"

#define JOURNAL_FILE "rounds.jsonl"
#define JOURNAL_KEY "gpupath-sweep"
#define JOURNAL_VERSION 1

struct choice {
    const char *name, *value;
};

/* Settings as they were given. */
typedef VEC(struct choice) choice_list;

#endif
