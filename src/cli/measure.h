/* What the commands that move data share. */
#ifndef CLI_MEASURE_H
#define CLI_MEASURE_H

#include "cli/cli.h"

#include <gpupath/transfer.h>

/* clang-format off */
#define OPTIONS_OF_A_RUN                                                                           \
    {"transport", '\0', "NAME", "tcp (the default) or rdma"},                                      \
    {"op", '\0', "OP,...", "RDMA's write (the default), read or send, or all"},                    \
    {"memory", '\0', "KIND", "host (the default), host:NODE, cuda:N or hip:N"},                    \
    {"route", '\0', "ROUTE,...", "for GPU memory: bounce, pinned, direct or all"},                 \
    {"streams", 'P', "N,...", "parallel streams, each a thread"},                                  \
    {"size", 'l', "BYTES,...", "of a message; 4K..4M sweeps by doubling"},                         \
    {"depth", '\0', "N,...", "messages under way in each stream"},                                 \
    {"time", 't', "SECONDS", "of each run (5; in a sweep, 2)"},                                    \
    {"bytes", 'n', "BYTES", "move this much instead"},                                             \
    {"omit", 'O', "SECONDS", "warm up for this long first"},                                       \
    {"reverse", 'R', NULL, "receive instead of sending"},                                          \
    {"bidir", '\0', NULL, "send and receive at once"},                                             \
    {"latency", '\0', NULL, "time one message at a time"},                                         \
    {"verify", '\0', NULL, "check every byte"},                                                    \
    {"congestion", 'C', "NAME", "TCP's congestion control"},                                       \
    {"copy", '\0', NULL, "make TCP copy the payload at both ends, as most programs do"},           \
    OPTION_TRAFFIC_CLASS,                                                                          \
    OPTION_GID,                                                                                    \
    OPTION_TIMEOUT,                                                                                \
    {"quiet", 'q', NULL, "no line each second"},                                                   \
    {"csv", '\0', NULL, "write CSV"},                                                              \
    OPTION_JSON
/* clang-format on */

/* Whether an option is the command's own, and not a setting of the library's. */
bool is_presentation(const char *option);

/* Raises the limits on descriptors and locked memory, and has Ctrl-C and the like call `stop`. */
void prepare_process(void (*stop)(void *object), void *object);

/* A cluster's nodes usually share their files, so a far end tries this very program first. */
const char *own_program(void);

/* Makes a transfer from the options, has `run` run it, and prints it. Returns the exit status. */
int measure_and_report(const struct arguments *arguments,
                       bool (*run)(gp_transfer *transfer, const struct arguments *arguments,
                                   gp_error *error));

#endif
