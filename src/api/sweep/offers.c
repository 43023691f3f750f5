#include "api/sweep/offers.h"

#include "analysis/fitness.h"
#include "analysis/pairing.h"
#include "base/json_values.h"
#include "base/text.h"
#include "host/interface.h"
#include "model/class.h"
#include "transfer/transport/rdma_port.h"

#include <limits.h>
#include <string.h>

static const struct node *nic_named(const struct premises *premises, const char *name)
{
    const struct node *nic =
        premises->machine && name ? machine_device(premises->machine, name) : NULL;
    return nic && nic->kind == GP_KIND_NIC ? nic : NULL;
}

static int distance(const struct machine *machine, const struct node *gpu, const struct node *nic)
{
    return class_rank(class_between(machine, gpu, nic));
}

/* Of GPUs that are equally near, the one that is paired with it. */
static void locate(const struct premises *premises, const struct pairing *pairing,
                   struct offer *offer, const struct node *nic)
{
    int best = INT_MAX;
    FOR_EACH (pair, pairing->pairs) {
        int score = 2 * distance(premises->machine, pair->gpu, nic) + (pair->peer != nic);
        if (score < best)
            offer->gpu = pair->gpu->address_text;
        best = score < best ? score : best;
    }
}

static struct offer *interface_offer(const struct premises *premises, const struct own_address *own)
{
    struct arena *arena = premises->root->arena;
    struct interface interface = interface_describe(premises->root, own->interface);
    struct offer *offer = NEW(arena, struct offer);
    int mbps = known_or(interface.mbps, interface_bond_mbps(premises->root, own->interface));
    *offer = (struct offer){own->interface, interface.address, address_host(arena, &own->address),
                            .gbps = known(mbps) ? mbps / 1000.0 : NAN};
    if (!own->is_up || !own->has_link)
        offer->fault =
            arena_printf(arena, "%s %s", own->interface, own->is_up ? "has no link" : "is down");
    VEC_PUSH(arena, offer->names, own->interface);
    return offer;
}

static offer_list tcp_offers(const struct premises *premises, gp_error *error)
{
    struct arena *arena = premises->root->arena;
    const char *way_out = default_interface(arena);
    string_list seen = {0};
    offer_list offers = {0};
    FOR_EACH (own, premises->addresses) {
        if (address_is_loopback(&own.address) || string_list_has(seen, own.interface))
            continue;
        struct offer *offer = interface_offer(premises, &own);
        offer->is_way_out = text_equal(own.interface, way_out);
        VEC_PUSH(arena, seen, own.interface);
        VEC_PUSH(arena, offers, offer);
    }
    if (!offers.count)
        error_set(error, GP_ERROR_SYSTEM, NOWHERE, "no network interface has an IP address");
    return offers;
}

static struct offer *port_offer(const struct premises *premises, rdma_port_list ports,
                                const struct rdma_port *port)
{
    struct arena *arena = premises->root->arena;
    uint64_t gid = premises->options->gid;
    struct rdma_wish wish = {port->name, .gid_index = gid == ANY_NUMBER ? UNKNOWN : (int)gid};
    struct offer *offer = NEW(arena, struct offer);
    const struct node *nic = nic_named(premises, port->device_name);
    const char *guid = fs_line(premises->root, port->folder, "node_guid");
    bool is_only_port = true;
    gp_error problem;
    FOR_EACH (other, ports) {
        is_only_port &= other.device != port->device || other.number == port->number;
        if (other.interface && text_equal(other.name, port->name)) {
            string_list_add_once(arena, &offer->names, other.interface);
            nic = nic ? nic : nic_named(premises, other.interface);
        }
    }
    offer->nic = is_only_port ? port->device_name : port->name;
    offer->function = nic ? nic->address_text : NULL;
    offer->gbps = NAN;
    VEC_PUSH(arena, offer->names, port->device_name);
    VEC_PUSH(arena, offer->names, port->name);
    if (guid)
        VEC_PUSH(arena, offer->names, guid);
    VEC_PUSH(arena, wish.required, port->name);
    if (!rdma_choose_port(arena, ports, &wish, &problem))
        offer->fault = text_clean(arena, problem.message);
    return offer;
}

static bool shares_a_switch(const struct machine *machine, const struct node *a,
                            const struct node *b)
{
    return class_between(machine, a, b).farthest <= GP_CLASS_PXB;
}

/* Whether its switch's GPUs would be short of a NIC each. A card's second port is often uncabled.
 */
static bool is_missed(const struct premises *premises, offer_list fast, const struct node *nic)
{
    size_t gpus = 0, usable = 0;
    FOR_EACH (gpu, premises->machine->gpus)
        gpus += shares_a_switch(premises->machine, gpu, nic);
    FOR_EACH (offer, fast) {
        const struct node *other = nic_named(premises, offer->function);
        if (!offer->fault && other->card == nic->card)
            return false;
        usable += !offer->fault && shares_a_switch(premises->machine, other, nic);
    }
    return usable < gpus;
}

/* A GPU's nearest fast NICs are wanted. One that is down matters if none so near works. */
static void want_nearest(const struct premises *premises, offer_list fast, const struct node *gpu)
{
    int nearest = INT_MAX, nearest_usable = INT_MAX;
    int *distances = NEW_ARRAY(premises->root->arena, int, fast.count);
    FOR_EACH (offer, fast) {
        int here = distance(premises->machine, gpu, nic_named(premises, offer->function));
        distances[offer_index] = here;
        nearest = here < nearest ? here : nearest;
        nearest_usable = !offer->fault && here < nearest_usable ? here : nearest_usable;
    }
    FOR_EACH (offer, fast)
        if (distances[offer_index] == nearest) {
            offer->is_wanted = true;
            offer->is_vital |=
                nearest < nearest_usable ||
                (offer->fault && is_missed(premises, fast, nic_named(premises, offer->function)));
        }
}

static void want_ports(const struct premises *premises, offer_list offers)
{
    struct arena *arena = premises->root->arena;
    const struct machine *machine = premises->machine;
    node_list nics = machine ? fast_nics(arena, machine) : (node_list){0};
    offer_list fast = {0};
    FOR_EACH (offer, offers)
        FOR_EACH (nic, nics)
            if (text_equal(offer->function, nic->address_text))
                VEC_PUSH(arena, fast, offer);
    if (fast.count && machine->gpus.count) {
        FOR_EACH (gpu, machine->gpus)
            want_nearest(premises, fast, gpu);
        return;
    }
    offer_list wanted = fast.count ? fast : offers;
    FOR_EACH (offer, wanted)
        offer->is_wanted = true;
}

/* By PCI address: the order in which devices register differs from boot to boot. */
static int by_place(const void *left, const void *right)
{
    const struct offer *a = *(struct offer *const *)left, *b = *(struct offer *const *)right;
    int order = strcmp(a->function ? a->function : "", b->function ? b->function : "");
    return order ? order : text_compare_natural(a->nic, b->nic);
}

static offer_list rdma_offers(const struct premises *premises, gp_error *error)
{
    struct arena *arena = premises->root->arena;
    const struct verbs *verbs = verbs_load(arena, error);
    rdma_port_list ports =
        verbs ? rdma_list_ports(premises->root, verbs, error) : (rdma_port_list){0};
    offer_list offers = {0};
    FOR_EACH (port, ports)
        if (!port_index || !text_equal(port.name, ports.at[port_index - 1].name))
            VEC_PUSH(arena, offers, port_offer(premises, ports, &port));
    VEC_SORT(offers, by_place);
    want_ports(premises, offers);
    return offers;
}

/* By its interface's name, or by a subnet that holds it. */
static const struct own_address *address_called(const struct premises *premises, const char *word)
{
    struct subnet subnet;
    bool is_subnet = subnet_parse(word, &subnet);
    FOR_EACH (own, premises->addresses)
        if (is_subnet ? subnet_holds(&subnet, &own.address) : text_equal(own.interface, word))
            return &premises->addresses.at[own_index];
    return NULL;
}

static struct offer *offer_called(const struct premises *premises, offer_list offers,
                                  const char *word, int transport)
{
    const struct own_address *own = address_called(premises, word);
    const char *name = own ? own->interface : word;
    const struct node *nic = nic_named(premises, name);
    struct offer *copy = NEW(premises->root->arena, struct offer);
    if (own && transport == TRANSPORT_TCP)
        return interface_offer(premises, own);
    FOR_EACH (offer, offers)
        if (string_list_has(offer->names, name)) {
            *copy = *offer;
            /* Of a port's VLANs, this takes the GID of the one that was named. */
            copy->nic = own ? name : offer->nic;
            return copy;
        }
    FOR_EACH (offer, offers)
        if (nic && text_equal(offer->function, nic->address_text))
            return offer;
    *copy = (struct offer){word, .gbps = NAN};
    copy->fault = arena_printf(premises->root->arena, "it has no %s '%s'",
                               transport == TRANSPORT_TCP ? "IP address on or in"
                                                          : "RDMA port that is, or belongs to,",
                               word);
    return copy;
}

offer_list find_offers(const struct premises *premises, int transport, gp_error *error)
{
    struct arena *arena = premises->root->arena;
    offer_list offers = (transport == TRANSPORT_TCP ? tcp_offers : rdma_offers)(premises, error);
    if (premises->options->nics && (offers.count || transport == TRANSPORT_TCP)) {
        string_list words = text_split(arena, premises->options->nics, ", ");
        offer_list named = {0};
        FOR_EACH (word, words)
            VEC_PUSH(arena, named, offer_called(premises, offers, word, transport));
        offers = named;
    }
    if (!premises->machine || !sweep_gpu_vendor(premises->options))
        return offers;
    struct pairing pairing = pairing_solve(arena, premises->machine, GP_KIND_NIC, (pin_list){0});
    FOR_EACH (offer, offers)
        if (nic_named(premises, offer->function))
            locate(premises, &pairing, offer, nic_named(premises, offer->function));
    return offers;
}

const char *find_control_address(const struct premises *premises, gp_error *error)
{
    struct arena *arena = premises->root->arena;
    const char *asked = premises->options->control,
               *name = asked ? asked : default_interface(arena);
    const struct own_address *own = name ? address_called(premises, name) : NULL;
    FOR_EACH (other, premises->addresses)
        if (!own && !asked && other.has_link && !address_is_loopback(&other.address))
            own = &premises->addresses.at[other_index];
    if (!own)
        error_set(error, GP_ERROR_SYSTEM, NOWHERE,
                  "it has no IP address%s%s for RDMA's control connections (--control)",
                  asked ? " on or in " : "", asked ? asked : "");
    return own ? address_host(arena, &own->address) : NULL;
}

json_t *offers_json(offer_list offers)
{
    json_t *json = json_array();
    FOR_EACH (offer, offers)
        json = json_append(json, json_pack("{ss so so so so so so sb sb sb}", "nic", offer->nic,
                                           "function", json_text(offer->function), "address",
                                           json_text(offer->address), "gpu", json_text(offer->gpu),
                                           "fault", json_text(offer->fault), "names",
                                           json_strings(offer->names), "gbps",
                                           json_measure(offer->gbps), "wanted", offer->is_wanted,
                                           "vital", offer->is_vital, "way_out", offer->is_way_out));
    return json;
}

offer_list offers_read(struct arena *arena, const json_t *json)
{
    offer_list offers = {0};
    for (size_t i = 0; i < json_array_size(json); i++) {
        const json_t *one = json_array_get(json, i);
        struct offer *offer = NEW(arena, struct offer);
        *offer = (struct offer){json_clean_text(arena, one, "nic"),
                                json_clean_text(arena, one, "function"),
                                json_clean_text(arena, one, "address"),
                                json_clean_text(arena, one, "gpu"),
                                json_clean_text(arena, one, "fault"),
                                json_clean_texts(arena, one, "names"),
                                json_figure(one, "gbps"),
                                json_is_true(json_object_get(one, "wanted")),
                                json_is_true(json_object_get(one, "vital")),
                                json_is_true(json_object_get(one, "way_out"))};
        if (offer->nic)
            VEC_PUSH(arena, offers, offer);
    }
    return offers;
}
