/* Which NIC of each node is on which rail. */
#ifndef SWEEP_RAILS_H
#define SWEEP_RAILS_H

#include "base/vec.h"

/* A NIC that a node could use. Any text but the first may be NULL. */
struct offer {
    const char *nic;
    const char *function; /* its PCI address */
    const char *address;  /* its IP address */
    const char *gpu;      /* the PCI address of the nearest */
    const char *fault;
    string_list names;
    double gbps;     /* its port's, or NAN */
    bool is_wanted;  /* one of the node's best */
    bool is_vital;   /* it is down, and a GPU is the worse for it */
    bool is_way_out; /* the default route leaves by it */
};

typedef VEC(struct offer *) offer_list;

/* The wanted offers of the most usual node, which stand for the rails. */
offer_list usual_offers(struct arena *arena, const offer_list *nodes, size_t count);

/* A node's offer for each rail, or NULL where it has none. */
offer_list offers_by_rail(struct arena *arena, offer_list rails, offer_list offers);

/* The offer that an end once took, by its PCI address if it has one; or NULL. */
const struct offer *offer_known_as(offer_list offers, const char *nic, string_list names);

/* Marks each node's best network interfaces as wanted. */
void want_interfaces(struct arena *arena, const offer_list *nodes, size_t count);

#endif
