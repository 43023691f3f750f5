# gpupath-mpi, built where an MPI is installed.
