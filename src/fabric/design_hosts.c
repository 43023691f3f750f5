/* What one node of a pod can send: through its PCIe tree, its adapters and their cables. */
#include "analysis/wire.h"
#include "fabric/design.h"

struct sender {
    int gpus, nics;
    struct link_mode slot;
    double port_gbps, gpu_gbps; /* NAN when unknown */
    bool is_upper_bound;
};

static double slot_gbps(struct link_mode slot)
{
    return mode_known(slot) ? usable_gbps(pcie_raw_gbps(slot), slot.gen, UNKNOWN) : NAN;
}

/* The slowest GPU counts, since a collective waits for it. */
static struct sender examine(struct design *design, const struct design_givens *givens,
                             const struct machine *machine)
{
    struct checked_server checked = givens->check(design->arena, machine);
    struct sender host = {(int)machine->gpus.count, 0, UNKNOWN_MODE, NAN, NAN, false};
    node_list nics = {0};
    FOR_EACH (pair, checked.network->pairs) {
        if (!pair->peer)
            continue;
        struct link_mode slot = link_above(pair->peer).loaded;
        if (!mode_known(host.slot) || slot_gbps(slot) < slot_gbps(host.slot))
            host.slot = slot;
        node_list_add_once(design->arena, &nics, pair->peer);
        host.port_gbps = fmin(host.port_gbps, wire_of(pair->peer).nominal_gbps);
        host.gpu_gbps = fmin(host.gpu_gbps, pair->shared_gbps);
        host.is_upper_bound |= pair->route.is_upper_bound || isnan(pair->shared_gbps);
    }
    host.nics = (int)nics.count;
    if (checked.has_faults)
        design_note(design, GP_VERDICT_WARN, "server",
                    arena_printf(design->arena,
                                 "the server has faults, which 'gpupath check %s' names",
                                 machine->sources.at[0].file));
    return host;
}

/* A stated server's GPUs are taken to sit in slots like its NICs'. */
static struct sender stated(const struct cluster_server *server)
{
    return (struct sender){server->gpus,
                           server->nics,
                           server->slot,
                           NAN,
                           slot_gbps(server->slot),
                           !mode_known(server->slot)};
}

/* The catalog's word on the chain; NAN rates when it has none. */
static struct chain check_parts(struct design *design, const struct catalog *catalog,
                                const struct cluster_pod *pod, struct link_mode slot)
{
    if (!pod->adapter.part) {
        if (pod->cable.part || pod->leaf.part)
            design_note(design, GP_VERDICT_PASS, "unchecked",
                        "no adapter is named by part, so the fit of the parts is not checked");
        return (struct chain){.gbps = NAN, .wire_gbps = NAN};
    }
    /* A part that cannot run the network is reported already. */
    struct chain_request request = {
        slot, pod->adapter.part, pod->cable.part, pod->leaf.part,
        .layers = design->verdict == GP_VERDICT_FAIL ? 0 : 1U << design->layer};
    struct chain chain = chain_check(design->arena, catalog, &request);
    FOR_EACH (finding, chain.findings)
        design_note(design, finding.verdict, finding.rule, finding.message);
    return chain;
}

bool design_hosts(struct design *design, const struct design_givens *givens, int pod,
                  gp_error *error)
{
    const struct cluster *cluster = design->cluster;
    const struct cluster_pod *asked = &cluster->pods.at[pod];
    const struct cluster_server *server = &asked->server;
    struct sender host =
        server->machine ? examine(design, givens, server->machine) : stated(server);
    if (!host.nics)
        return fail_input(error, server->place,
                          "this server has no GPU with a NIC; state it instead, as in "
                          "{gpus: 8, nics: 8, slot: gen5x16}");
    struct chain chain = check_parts(design, givens->catalog, asked, host.slot);
    double wire = fmin(isnan(asked->adapter.gbps) ? host.port_gbps : asked->adapter.gbps,
                       fmin(chain.wire_gbps, fmin(asked->cable.gbps, asked->leaf.gbps)));
    double payload = wire * rdma_efficiency((int)design->layer, UNKNOWN);
    if (!asked->adapter.part && slot_gbps(host.slot) < payload)
        design_note(design, GP_VERDICT_WARN, "slot",
                    arena_printf(design->arena, "a %s slot holds a %g Gb/s port to %.0f Gb/s",
                                 mode_text(design->arena, host.slot), wire, slot_gbps(host.slot)));
    double nic_gbps = fmin(payload, fmin(chain.gbps, slot_gbps(host.slot)));
    design->pods[pod] =
        (struct design_pod){asked,
                            host.gpus,
                            NAN,
                            {fmin(host.gpu_gbps, nic_gbps * host.nics / host.gpus), NAN, NAN},
                            host.is_upper_bound};
    design->layout.sets[pod] =
        (struct leaf_set){asked->nodes, host.nics, asked->leaf.ports, .host_gbps = wire,
                          fmin(asked->leaf.gbps, design->layout.gbps)};
    return true;
}
