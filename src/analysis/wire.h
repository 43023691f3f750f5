/* A NIC's network side: its ports taken together. */
#ifndef ANALYSIS_WIRE_H
#define ANALYSIS_WIRE_H

#include "analysis/link.h"

struct wire {
    const struct node *owner; /* a virtual function shares its physical function's ports */
    double nominal_gbps;      /* NAN when unknown */
    double gbps;              /* the payload's share of that */
    enum basis basis;
    int layer, mtu;
    bool is_down;
};

struct wire wire_of(const struct node *nic);

/* 1, 0 or UNKNOWN. */
int nic_does_rdma(const struct node *nic);

/* Whether its driver was seen to offer no RDMA device, and should have if it does RDMA. */
bool nic_lacks_rdma_device(const struct node *nic);

/* That, or its ports are down. */
bool nic_is_unusable(const struct node *nic);

/* The NIC's RDMA device name, else its first name, else NULL. */
const char *nic_name(const struct node *nic);

/* The NIC's first RDMA port in that state (1 for up, 0 for down), or NULL. */
const struct port *rdma_port(const struct node *nic, int up);

/* Its interface that is a member of a bond, or NULL. */
const struct port *bonded_interface(const struct node *nic);

/* By board id where both have one, else by chip: 1, 0, or UNKNOWN when neither names its chip. */
int same_product(const struct node *a, const struct node *b);

/* Whether board ids show two NICs to be the same product. */
bool same_board(const struct node *a, const struct node *b);

#endif
