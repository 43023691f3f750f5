/* Preloaded, it makes an MPI library take the stand-in GPU's addresses, and say that it does. */
#include "stand_ins/gpu/model.h"

#include <mpi.h>

int MPIX_Query_cuda_support(void)
{
    return 1;
}

static void *reachable(const void *buffer, int bytes)
{
    char *window = model_window((uintptr_t)buffer, (size_t)bytes);
    /* Only the measured messages are this large. */
    insist(window || bytes < 1 << 20, "MPI was given host memory");
    return window ? window : (void *)buffer;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return PMPI_Isend(reachable(buf, count), count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return PMPI_Irecv(reachable(buf, count), count, datatype, source, tag, comm, request);
}
