/* Which rank is on which node. */
#ifndef MPI_ROLL_H
#define MPI_ROLL_H

#include <gpupath/types.h>

struct member {
    char *host;
    char *node; /* the host's name; with several networks there, HOST-rankN */
    int rank;
    bool is_first; /* of its node */
};

struct roll {
    struct member *members; /* by rank */
    size_t count;
};

/* Fails if a rank does not answer. The roll must be freed either way. */
bool roll_call(struct roll *roll, gp_error *error);
void roll_free(struct roll *roll);

#endif
