/* Asking the kernel's routing table. */
#ifndef HOST_ROUTE_H
#define HOST_ROUTE_H

#include "host/socket.h"

/* The interface that a packet between the two would leave by, or NULL. */
const char *route_interface(struct arena *arena, const union address *from,
                            const union address *to);

#endif
