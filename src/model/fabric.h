/* A network outside the servers: switches and adapters, and the cables between their ports. */
#ifndef MODEL_FABRIC_H
#define MODEL_FABRIC_H

#include "base/error.h"
#include "base/map.h"
#include "base/scan.h"
#include "base/vec.h"

#define MAX_STATION_PORTS 4096

struct rate {
    double gbps; /* of data; NAN when unknown */
    int lanes;   /* may be UNKNOWN */
};

struct cable_end {
    struct station *station;
    int port; /* below 0 for one that is named and not numbered */
};

struct cable {
    struct cable_end ends[2];
    struct rate rate;
    unsigned line;
    bool is_listed_twice; /* once from each end, as in a whole dump */
    bool is_faulty;
};

struct attachment {
    int port;
    struct cable *cable;
    struct station *far; /* at its other end */
};

/* A switch or an adapter. */
struct station {
    const char *name, *guid; /* the second may be NULL */
    bool is_switch;
    size_t index;
    VEC(struct attachment) attachments;

    /* From fabric_settle. */
    const char *title;       /* of a switch: its name, made unique */
    struct host_group *host; /* of an adapter */
    const char *adapter;     /* its name within that host, or NULL */
    int tier;                /* 0 for an adapter, 1 for a leaf; UNKNOWN where no host is near */
    size_t host_cables;
    bool is_faulty;
};

typedef VEC(struct station *) station_list;

struct host_group {
    const char *name;
    bool is_named; /* otherwise its adapter has a factory description, and stands alone */
    station_list adapters;
};

struct fabric {
    struct arena *arena;
    const char *file, *format;
    station_list stations;
    VEC(struct cable *) cables;
    struct map by_key, ports_by_name;
    string_list port_names;
    string_list remarks;
    bool lists_both_ends;
    bool ends_midline;

    /* From fabric_settle. */
    station_list switches; /* by tier, then by name */
    VEC(struct host_group *) hosts;
    struct map hosts_by_name;
    size_t endpoints;
    int tiers;
};

/* Finds or adds one. The texts are copied. */
struct station *fabric_station(struct fabric *fabric, const char *key, const char *name,
                               bool is_switch);

/* Likewise, in a fabric whose keys are all GUIDs. */
struct station *station_by_guid(struct fabric *fabric, uint64_t guid, const char *name,
                                size_t name_length, bool is_switch);
void station_set_guid(struct fabric *fabric, struct station *station, uint64_t guid);

/* The number for a port's label, such as "17" or "Ethernet1/3". */
int fabric_port(struct fabric *fabric, const char *label);
const char *port_label(struct arena *arena, const struct fabric *fabric, int port);

/* A cable may be given again. Fails if a port already leads elsewhere. */
bool fabric_connect(struct fabric *fabric, struct cable cable, gp_error *error);

/* Once all is read: drops what is inside a switch, and finds the hosts and tiers. */
void fabric_settle(struct fabric *fabric);

struct cable *cable_at(const struct station *station, int port);

static inline struct station *far_station(const struct cable *cable, const struct station *near)
{
    return cable->ends[cable->ends[0].station == near].station;
}

/* "leaf1 port 3", or "node1 mlx5_0". */
const char *end_title(struct arena *arena, const struct fabric *fabric, struct cable_end end);
const char *cable_title(struct arena *arena, const struct fabric *fabric,
                        const struct cable *cable);

/* Of "4xHDR", "NDR200", "EDR", "400", "100GbE" and the like. False if it is none. */
bool rate_parse(const char *text, struct rate *rate);
const char *rate_name(struct arena *arena, struct rate rate);

#endif
