/* What the steps of a chain's check share. */
#ifndef FABRIC_CHAIN_STEPS_H
#define FABRIC_CHAIN_STEPS_H

#include "fabric/chain.h"

struct fitting {
    struct arena *arena;
    const struct catalog *catalog;
    const struct chain_request *request;
    const struct component *adapter, *cable, *network_switch; /* NULL if unstated or unknown */
    bool lacks_rate; /* a part or a figure that the rate depends on is unknown */
    struct chain chain;
};

void fitting_add(struct fitting *fitting, gp_verdict verdict, const char *rule, const char *format,
                 ...) PRINTF_LIKE(4, 5);

/* Reports that the catalog gives no such figure. */
void fitting_lacks(struct fitting *fitting, const struct component *part, const char *key);

/* The mode that the link comes up in, and the part that holds it there. */
void fit_link(struct fitting *fitting);

/* What the slot leaves of that. */
void fit_slot(struct fitting *fitting);

/* The cable's plugs and reach; or, with none stated, the cables that would do. After fit_link. */
void fit_cable(struct fitting *fitting);

#endif
