#include "model/node.h"

#include "base/text.h"

#include <string.h>

_Static_assert(FACT_COUNT <= 64, "struct contribution has one bit for each fact");

const char *const port_counter_names[PORT_COUNTERS] = {
    "link_downed", "link_error_recovery", "symbol_error", "local_link_integrity_errors",
    "port_rcv_errors"};

void node_list_add_once(struct arena *arena, node_list *list, const struct node *node)
{
    FOR_EACH (listed, *list)
        if (listed == node)
            return;
    VEC_PUSH(arena, *list, (struct node *)node);
}

struct facts facts_unknown(void)
{
    struct facts facts;
    memset(&facts, 0xff, sizeof facts);
    return facts;
}

struct place node_source(const struct node *node, const int *fact)
{
    size_t index = (size_t)((const char *)fact - (const char *)&node->facts) / sizeof(int);
    FOR_EACH (contribution, node->contributions)
        if (contribution.facts >> index & 1)
            return contribution.place;
    return node->place;
}

struct port *node_port(struct arena *arena, struct node *node, const char *name, int number,
                       struct place place)
{
    FOR_EACH (port, node->ports)
        if (port->number == number && (port->name == name || text_equal(port->name, name)))
            return port;
    struct port *port = NEW(arena, struct port);
    memset(port, 0xff, sizeof *port);
    port->name = text_clean(arena, name);
    port->number = number;
    port->bond = NULL;
    port->place = place;
    VEC_PUSH(arena, node->ports, port);
    return port;
}

void port_set_state(struct port *port, const char *state)
{
    static const char *const names[] = {NULL, "down", "init", "armed", "active"};
    int number = leading_int(state);
    for (int i = 1; i < (int)COUNT_OF(names); i++)
        if (number == i || text_find(state, names[i])) {
            port->up = i == 4;
            port->awaits_manager = i == 2 || i == 3;
        }
}

void port_set_layer(struct port *port, const char *layer)
{
    if (text_equal_nocase(layer, "InfiniBand") || text_equal_nocase(layer, "IB"))
        port->layer = LAYER_INFINIBAND;
    else if (text_equal_nocase(layer, "Ethernet"))
        port->layer = LAYER_ETHERNET;
}

void port_set_rate(struct port *port, const char *rate)
{
    port->mbps = known_or(port_mbps_from_text(rate, port->layer), port->mbps);
}

const char *node_title(struct arena *arena, const struct node *node)
{
    if (node->id)
        return node->id;
    const char *name = node->label ? node->label : node->address_text;
    return arena_printf(arena, "%s %s", role_name(node->role), name ? name : "(unnamed)");
}

const char *node_slot(const struct node *node)
{
    if (node->slot)
        return node->slot;
    return is_port(node->parent) ? node->parent->slot : NULL;
}

const char *kind_name(gp_kind kind)
{
    static const char *const names[] = {"other", "gpu", "nic", "nvme"};
    return names[kind];
}

const char *role_name(enum role role)
{
    static const char *const names[] = {"device", "host bridge", "root port", "switch",
                                        "switch port"};
    return names[role];
}

int node_compare_addresses(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    if (a->address != b->address)
        return (uint64_t)a->address < (uint64_t)b->address ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}
