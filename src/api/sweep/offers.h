/* The NICs that this node can bring to a sweep. */
#ifndef API_SWEEP_OFFERS_H
#define API_SWEEP_OFFERS_H

#include "api/sweep/options.h"
#include "host/addresses.h"
#include "model/machine.h"
#include "sweep/rails.h"

#include <jansson.h>

struct premises {
    struct fs *root;
    const struct machine *machine; /* NULL if it cannot be read */
    const struct sweep_options *options;
    own_address_list addresses;
};

/* With --nic, one for each of its words, in order. Else empty where there is none, with an error.
 */
offer_list find_offers(const struct premises *premises, int transport, gp_error *error);

/* Where RDMA's control connections arrive. NULL on error. */
const char *find_control_address(const struct premises *premises, gp_error *error);

json_t *offers_json(offer_list offers);
offer_list offers_read(struct arena *arena, const json_t *json);

#endif
