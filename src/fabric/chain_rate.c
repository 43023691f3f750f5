/* The rate that a chain reaches, and what caps it. */
#include "analysis/link.h"
#include "fabric/chain_steps.h"

/* In the order that they narrow the choice of modes. */
enum { ADAPTER, SWITCH, CABLE, MEMBERS };

/* The networks that every part runs, or 0. */
static unsigned common_layers(struct fitting *fitting, const struct component *const *parts)
{
    unsigned asked = fitting->request->layers, layers = asked ? asked : ~0U;
    const char *chooser = "--network asks for";
    for (size_t i = 0; i < MEMBERS; i++) {
        if (!parts[i] || !parts[i]->layers)
            continue;
        if (!(layers & parts[i]->layers)) {
            fitting_add(fitting, GP_VERDICT_FAIL, "network", "%s runs only %s, and %s %s.",
                        parts[i]->name, layers_text(parts[i]->layers), chooser,
                        layers_text(layers));
            return 0;
        }
        if (layers & ~parts[i]->layers)
            chooser = arena_printf(fitting->arena, "%s only", parts[i]->name);
        layers &= parts[i]->layers;
    }
    return layers;
}

static void report_cap(struct fitting *fitting, const struct component *part,
                       const struct signal *before, const struct signal *after)
{
    bool is_split = part->links > 1 && after->lanes < before->lanes;
    fitting->chain.bottleneck =
        arena_printf(fitting->arena, "%s %s", component_kind_name(part->kind), part->name);
    fitting_add(fitting, GP_VERDICT_WARN,
                part->kind == COMPONENT_SWITCH ? "switch-rate"
                : is_split                     ? "breakout-lanes"
                                               : "cable-rate",
                "%s%s holds the link to %s, where it could run %s.", part->name,
                is_split ? arena_printf(fitting->arena, ", split %d ways,", part->links) : "",
                signal_text(fitting->arena, after), signal_text(fitting->arena, before));
}

static const char *modes_text(const struct fitting *fitting, signal_set set)
{
    return string_list_join(fitting->arena, signals_names(fitting->arena, set), ", ");
}

static void check_network_cap(struct fitting *fitting, signal_set usable)
{
    const struct component *adapter = fitting->adapter;
    const struct signal *best = signals_fastest(usable);
    if (is_slower_port(signal_gbps(best), adapter->port_gbps))
        fitting_add(fitting, GP_VERDICT_WARN, "network", "%s runs %g Gb/s on %s, and %g as %s.",
                    adapter->name, signal_gbps(best), layers_text(1U << best->layer),
                    adapter->port_gbps, signals_fastest(adapter->signals)->name);
}

void fit_link(struct fitting *fitting)
{
    const struct component *parts[MEMBERS] = {fitting->adapter, fitting->network_switch,
                                              fitting->cable};
    signal_set allowed = signals_of_layers(common_layers(fitting, parts)), common = 0;
    for (size_t i = 0; allowed && i < MEMBERS; i++) {
        if (!parts[i])
            continue;
        signal_set own = parts[i]->signals & allowed;
        if (!own) {
            fitting_lacks(fitting, parts[i], "modes");
            fitting->lacks_rate = true;
        } else if (!common) {
            common = own;
            fitting->chain.bottleneck = arena_printf(fitting->arena, "port of %s", parts[i]->name);
            if (i == ADAPTER)
                check_network_cap(fitting, own);
        } else if (!(common & own)) {
            fitting_add(fitting, GP_VERDICT_FAIL, "no-common-mode",
                        "%s runs %s, and the rest of the chain only %s. A link needs the same "
                        "lanes at the same rate.",
                        parts[i]->name, modes_text(fitting, own), modes_text(fitting, common));
            return;
        } else {
            const struct signal *before = signals_fastest(common),
                                *after = signals_fastest(common &= own);
            if (is_slower_port(signal_gbps(after), signal_gbps(before)))
                report_cap(fitting, parts[i], before, after);
        }
    }
    fitting->chain.signal = signals_fastest(common);
    if (common)
        fitting->chain.gbps = fitting->chain.wire_gbps = signal_gbps(fitting->chain.signal);
}

static int least_known(int slot, int card)
{
    return known(slot) && slot < card ? slot : card;
}

static void report_slot_cap(struct fitting *fitting, struct link_mode trained, double gbps)
{
    const struct component *adapter = fitting->adapter;
    const char *mode = mode_text(fitting->arena, trained),
               *own = mode_text(fitting->arena, adapter->pcie);
    bool is_older = trained.gen < adapter->pcie.gen,
         is_narrower = trained.width < adapter->pcie.width;
    const char *cost = arena_printf(fitting->arena, "carries %.0f of the link's %g Gb/s", gbps,
                                    fitting->chain.wire_gbps);
    if (is_older)
        fitting_add(fitting, GP_VERDICT_WARN, "slot-generation",
                    "The slot's generation holds %s, a %s card, to %s, which %s.", adapter->name,
                    own, mode, cost);
    if (is_narrower)
        fitting_add(fitting, GP_VERDICT_WARN, "slot-width",
                    "The slot's width holds %s, a %s card, to %s, which %s.", adapter->name, own,
                    mode, cost);
    if (!is_older && !is_narrower)
        fitting_add(fitting, GP_VERDICT_WARN, "adapter-pcie", "The %s link of %s %s, in any slot.",
                    own, adapter->name, cost);
    fitting->chain.gbps = gbps;
    fitting->chain.bottleneck = arena_printf(fitting->arena, "PCIe link at %s", mode);
}

void fit_slot(struct fitting *fitting)
{
    const struct component *adapter = fitting->adapter;
    struct link_mode slot = fitting->request->slot;
    if (!adapter)
        return;
    if (adapter->bay)
        fitting_add(fitting, GP_VERDICT_WARN, "form-factor",
                    "%s needs a bay for %s. It does not go in a PCIe card slot.", adapter->name,
                    adapter->bay);
    if (!mode_known(adapter->pcie)) {
        fitting_lacks(fitting, adapter, "pcie");
        fitting->chain.gbps = NAN;
        fitting->chain.bottleneck = NULL;
        return;
    }
    struct link_mode trained = {least_known(slot.gen, adapter->pcie.gen),
                                least_known(slot.width, adapter->pcie.width)};
    double gbps = usable_gbps(pcie_raw_gbps(trained), trained.gen, UNKNOWN),
           wire_gbps = fitting->chain.wire_gbps;
    if (gbps < wire_gbps)
        report_slot_cap(fitting, trained, gbps);
    else if (adapter->ports > 1 && gbps < adapter->ports * wire_gbps)
        fitting_add(fitting, GP_VERDICT_PASS, "shared-slot",
                    "The %d ports of %s share the %.0f Gb/s of %s, so not all can run at %g.",
                    adapter->ports, adapter->name, gbps, mode_text(fitting->arena, trained),
                    wire_gbps);
}
