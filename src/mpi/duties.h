/* What any rank does when it is told to. */
#ifndef MPI_DUTIES_H
#define MPI_DUTIES_H

#include "mpi/world.h"

/* The answer lasts until the next. */
struct answer do_duty(enum duty duty, const char *order);

void duties_end(void);

#endif
