/* What one end brings to every run: its memory, its NIC, and what is known of its machine. */
#ifndef TRANSFER_SITE_H
#define TRANSFER_SITE_H

#include "host/descriptor.h"
#include "transfer/memory/memory.h"
#include "transfer/setting.h"

#include <math.h>

#define USUAL_PORT 5201
#define TOKEN_LENGTH 32 /* of one that we make up, for a server that we start */
#define USUAL_TIMEOUT_SECONDS 5
#define ANY_NUMBER UINT64_MAX

struct ceiling {
    double gbps;
    const char *bottleneck;
};

#define NO_CEILING ((struct ceiling){NAN, NULL})

static inline struct ceiling lower_ceiling(struct ceiling a, struct ceiling b)
{
    return isnan(a.gbps) || b.gbps < a.gbps ? b : a;
}

/* Devices by PCI address. Either may be NULL, for host memory. */
struct passage {
    const char *gpu, *peer;
    bool is_direct, leaves_memory;
    string_list devices;          /* in place of the peer: several, by name, with their ports */
    bool halves_peer, halves_gpu; /* another flow takes half of that link */
};

/* Answers from the machine's topology, which the engine itself does not read. */
struct locator {
    /* The system names of a NIC given by id, address or name; or of the one paired with a GPU. */
    string_list (*nic_names)(struct locator *locator, struct arena *arena, const char *device);
    /* The PCI address of a device, or NULL. */
    const char *(*address_of)(struct locator *locator, struct arena *arena, const char *device);
    struct ceiling (*pcie_ceiling)(struct locator *locator, struct arena *arena,
                                   struct passage passage);
};

struct site {
    const char *memory_name, *nic, *token_file;
    uint64_t port, gid;
    double timeout; /* of silence from the peer, and of data that does not move */

    struct memory memory;
    const char *token;            /* NULL for none */
    bool is_loop;                 /* the peer is another port of this machine */
    bool shares_card, shares_gpu; /* with that peer */
    struct locator *locator;
    int stop; /* a flag */
};

extern const struct setting site_settings[];

bool site_init(struct arena *arena, struct site *site, struct locator *locator, gp_error *error);

/* Once its settings are in: reads its token and opens its memory. */
bool site_open(struct arena *arena, struct site *site, gp_error *error);

/* That many seconds from now, or when the site is stopped. */
struct deadline site_deadline(const struct site *site, double seconds);

#endif
