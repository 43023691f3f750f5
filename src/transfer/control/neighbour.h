/* A server on a thread of this process, for those who hold its token. */
#ifndef TRANSFER_CONTROL_NEIGHBOUR_H
#define TRANSFER_CONTROL_NEIGHBOUR_H

#include "transfer/control/server.h"

struct neighbour {
    /* From whoever makes it. */
    const char *address, *memory, *nic;
    int transport;
    const char *token; /* NULL for a new one */
    uint16_t port;     /* 0 for any */

    struct server server;
    pthread_t thread;
    bool is_serving;
};

/* Gives the client's site a token, and shares its other settings. Stays in this namespace. */
bool neighbour_start(struct arena *arena, struct neighbour *neighbour, struct site *client,
                     gp_error *error);

/* As its arena would. */
void neighbour_stop(struct neighbour *neighbour);

address_list neighbour_address(struct arena *arena, const struct neighbour *neighbour);

#endif
