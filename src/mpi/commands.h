/* The commands of gpupath-mpi. */
#ifndef MPI_COMMANDS_H
#define MPI_COMMANDS_H

#include "cli/cli.h"

#include <gpupath/sweep.h>

extern const struct command check_nodes_command, sweep_command, report_command;

/* clang-format off */
#define OPTIONS_OF_A_VERDICT                                                                       \
    {"fabric", '\0', "FILE", "a dump or a cable schedule, to name switches and cables"},           \
    {"tolerance", '\0', "PERCENT", "name what is this much slower than is typical (15)"},          \
    {"min-percent", '\0', "N", "fail a rail that is typically below this share of its ceiling (80)"}, \
    {"expect", '\0', "GBPS", "the ceiling, in place of the predicted one"},                        \
    {"all", 'a', NULL, "show every suspect"},                                                      \
    {"exclude", '\0', NULL, "write only the hosts to keep jobs off"},                              \
    {"svg", '\0', NULL, "draw the heat map"},                                                      \
    {"csv", '\0', NULL, "write the measurements as CSV"},                                          \
    OPTION_JSON
/* clang-format on */

/*
 * Gives the sweep the options and the fabric, has `measure` run it unless that is NULL, prints its
 * report and frees it. The sweep may be NULL, with the error set. Returns the exit status.
 */
int judge_sweep(gp_sweep *sweep, gp_error *error, const struct arguments *arguments,
                bool (*measure)(gp_sweep *sweep, const struct arguments *arguments,
                                gp_error *error));

#endif
