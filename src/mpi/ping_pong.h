/* Measuring with MPI's own sends, for gp_sweeper_carry. */
#ifndef MPI_PING_PONG_H
#define MPI_PING_PONG_H

#include <gpupath/sweep.h>

bool mpi_takes_memory(void *unused, const char *memory);
bool ping_pong(void *unused, gp_exchange *exchange, gp_error *error);

#endif
