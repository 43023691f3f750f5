#include "decide/proposal.h"

#include "analysis/fitness.h"
#include "rules/rule.h"

struct hearing {
    struct arena *arena;
    const struct need *need;
    const struct machine *machine;
    struct proposal *proposal;
    size_t routes;
    node_list unplaced, unrated, unsupported, unmeasured; /* GPUs */
    string_list vague_hops;
};

#define REFUSE(hearing, ...)                                                                       \
    string_list_add_once((hearing)->arena, &(hearing)->proposal->reasons,                          \
                         arena_printf((hearing)->arena, __VA_ARGS__))
#define ASK(hearing, ...)                                                                          \
    string_list_add_once((hearing)->arena, &(hearing)->proposal->questions,                        \
                         arena_printf((hearing)->arena, __VA_ARGS__))

static bool wants(const struct hearing *hearing, gp_evidence evidence)
{
    return hearing->need->evidence >> evidence & 1;
}

static bool is_within(const struct hearing *hearing, const struct route *route)
{
    gp_class_range range = route->path_class;
    int within = hearing->need->within;
    struct proposal *proposal = hearing->proposal;
    if (!hearing->routes || class_rank(range) > class_rank(proposal->farthest))
        proposal->farthest = on_flat_bus(route->from) ? CLASS_UNKNOWN : range;
    return !on_flat_bus(route->from) &&
           (known(within) ? (int)range.farthest <= within : class_known(range));
}

/* False if its class rules it out. */
static bool judge_class(struct hearing *hearing, const struct route *route)
{
    int within = hearing->need->within;
    bool is_sure = is_within(hearing, route);
    hearing->routes++;
    if (!is_sure && known(within) && (int)route->path_class.nearest > within &&
        !on_flat_bus(route->from)) {
        REFUSE(hearing, "%s and %s meet at %s, past %s", route->from->id, route->to->id,
               class_text(route->path_class), class_name((gp_class)within));
        return false;
    }
    if (!is_sure)
        node_list_add_once(hearing->arena, &hearing->unplaced, route->from);
    return true;
}

static void judge_rate(struct hearing *hearing, const struct route *route, double gbps,
                       const struct hop *limit, const char *manner)
{
    struct proposal *proposal = hearing->proposal;
    proposal->least_gbps = fmin(proposal->least_gbps, gbps);
    proposal->is_upper_bound |= route->is_upper_bound || isnan(gbps);
    if (gbps < hearing->need->gbps) {
        REFUSE(hearing, "%s gets %s%.1f Gb/s to %s%s, held by the %s", route->from->id,
               route->is_upper_bound ? "at most " : "", floor(10 * gbps) / 10, route->to->id,
               manner, hop_title(hearing->arena, limit));
        return;
    }
    if (isnan(hearing->need->gbps) || !(route->is_upper_bound || isnan(gbps)))
        return;
    bool is_explained = !class_known(route->path_class);
    FOR_EACH (hop, route->hops)
        if (hop.basis != BASIS_KNOWN) {
            string_list_add_once(hearing->arena, &hearing->vague_hops,
                                 hop_title(hearing->arena, &hop));
            is_explained = true;
        }
    if (!is_explained)
        node_list_add_once(hearing->arena, &hearing->unrated, route->from);
}

static bool has_failed(struct hearing *hearing, const struct check *check, const struct pair *pair,
                       gp_evidence evidence)
{
    bool has_finding = false;
    if (pair->verdicts[evidence] != GP_VERDICT_FAIL)
        return false;
    FOR_EACH (finding, check->findings)
        FOR_EACH (affected, finding->affected)
            if (affected == pair && finding->rule->evidence == evidence &&
                (finding->severity == GP_SEVERITY_ERROR || finding->blocks)) {
                REFUSE(hearing, "%s", finding->message);
                has_finding = true;
            }
    if (!has_finding)
        REFUSE(hearing, "the supplier states that GPUDirect is not supported");
    return true;
}

static void judge_evidence(struct hearing *hearing, const struct check *check,
                           const struct pair *pair)
{
    struct arena *arena = hearing->arena;
    has_failed(hearing, check, pair, GP_EVIDENCE_ATTACHMENT);
    if (is_network(pair) && nic_does_rdma(pair->peer) == 0)
        REFUSE(hearing, "%s does no RDMA", pair->peer->id);
    else if (is_network(pair) && nic_is_unusable(pair->peer))
        string_list_add_once(
            arena, &hearing->proposal->notes,
            arena_printf(arena, "%s is down, or has no RDMA device", pair->peer->id));
    if (wants(hearing, GP_EVIDENCE_SUPPORT) &&
        !has_failed(hearing, check, pair, GP_EVIDENCE_SUPPORT) && pair->unseen) {
        if (stated_support(check, pair) == GP_VERDICT_PASS)
            string_list_add_once(arena, &hearing->proposal->notes,
                                 arena_printf(arena, "support is stated by %s, and not observed",
                                              check->machine->host.facts[HOST_STATED_RDMA].text));
        else
            node_list_add_once(arena, &hearing->unsupported, pair->gpu);
    }
    if (!wants(hearing, GP_EVIDENCE_OPERATION) ||
        has_failed(hearing, check, pair, GP_EVIDENCE_OPERATION))
        return;
    /* A loop leaves the port out, and so cannot show a rate through it. */
    if (!pair->measured || (pair->measured->is_looped && !isnan(hearing->need->gbps)))
        node_list_add_once(arena, &hearing->unmeasured, pair->gpu);
    else if (pair->measured->outbound_gbps < hearing->need->gbps)
        REFUSE(hearing, "%s was measured at %.0f Gb/s to %s", pair->gpu->id,
               floor(pair->measured->outbound_gbps), pair->peer->id);
}

static void judge_pair(struct hearing *hearing, const struct check *check, const struct pair *pair)
{
    judge_class(hearing, &pair->route);
    judge_rate(hearing, &pair->route, pair->shared_gbps, pair_limit(pair),
               pair->crowded ? " with all sending" : "");
    judge_evidence(hearing, check, pair);
}

static const struct check *check_with(const struct hearing *hearing, pin_list pins)
{
    return check_run(hearing->arena, hearing->machine,
                     (struct check_options){UNKNOWN, .pins = pins});
}

static bool is_sure_and_one_to_one(const struct hearing *hearing, const struct check *check)
{
    bool *is_taken = NEW_ARRAY(hearing->arena, bool, hearing->machine->nics.count);
    FOR_EACH (pair, check->network.pairs) {
        if (is_taken[pair->peer->rank] || pair->route.ceiling_gbps < hearing->need->gbps ||
            (known(hearing->need->within) &&
             (int)pair->route.path_class.farthest > hearing->need->within))
            return false;
        is_taken[pair->peer->rank] = true;
    }
    return true;
}

/* Those that are fit, and those of a drawing that a missing figure or place may be hiding. */
static node_list possible_nics(const struct hearing *hearing)
{
    node_list nics = fast_nics(hearing->arena, hearing->machine);
    FOR_EACH (nic, hearing->machine->nics)
        if (nic->facts.described == 1 && nic_does_rdma(nic) != 0 &&
            wire_of(nic).basis == BASIS_NONE)
            node_list_add_once(hearing->arena, &nics, nic);
    return nics;
}

/* One that meets the need; or else that may; or else that only its rates rule out. */
static pin_list best_matching(const struct hearing *hearing, node_list fit)
{
    const node_list pools[] = {fit, possible_nics(hearing), fit};
    pin_list pins = {0};
    for (size_t i = 0; i < COUNT_OF(pools) && !pins.count; i++)
        pins = match_one_to_one(hearing->arena, hearing->machine, pools[i], hearing->need->within,
                                i < 2 ? hearing->need->gbps : NAN);
    return pins;
}

static void judge_one_per_gpu(struct hearing *hearing)
{
    const struct machine *machine = hearing->machine;
    const struct check *check = check_with(hearing, (pin_list){0});
    node_list nics = fit_nics(hearing->arena, machine);
    if (!is_sure_and_one_to_one(hearing, check)) {
        pin_list pins = best_matching(hearing, nics);
        if (pins.count)
            check = check_with(hearing, pins);
        else if (nics.count < machine->gpus.count)
            REFUSE(hearing, "%zu GPUs have %zu NIC%s fit for their traffic", machine->gpus.count,
                   nics.count, nics.count == 1 ? "" : "s");
        else
            REFUSE(hearing, "not every GPU can have a NIC of its own within %s",
                   class_name((gp_class)hearing->need->within));
    }
    FOR_EACH (pair, check->network.pairs)
        judge_pair(hearing, check, pair);
}

static void judge_any_to_any(struct hearing *hearing)
{
    const struct check *check = check_with(hearing, (pin_list){0});
    node_list nics = fit_nics(hearing->arena, hearing->machine);
    struct arena *scratch = arena_scratch(hearing->arena);
    if (nics.count < hearing->machine->nics.count)
        VEC_PUSH(hearing->arena, hearing->proposal->notes,
                 arena_printf(hearing->arena, "only %s are fit for GPU traffic, and were judged",
                              id_list(hearing->arena, nics)));
    FOR_EACH (pair, check->network.pairs) {
        size_t reasons = hearing->proposal->reasons.count;
        judge_pair(hearing, check, pair);
        /* One reason for each GPU is enough. */
        FOR_EACH (nic, nics) {
            struct route route =
                route_between(scratch, hearing->machine, pair->gpu, nic, &(struct what_if){0});
            if (nic != pair->peer && reasons == hearing->proposal->reasons.count &&
                judge_class(hearing, &route))
                judge_rate(hearing, &route, route.ceiling_gbps, route.bottleneck, "");
            arena_recycle(scratch);
        }
    }
}

static void judge_named_pairs(struct hearing *hearing)
{
    pin_list pins = {0}, repeats = {0};
    FOR_EACH (text, hearing->need->pairs) {
        struct pin pin;
        const char *unknown = pin_parse(hearing->arena, hearing->machine, text, &pin);
        bool is_repeat = false;
        if (unknown) {
            ASK(hearing, "Which part of this proposal is %s?", unknown);
            continue;
        }
        if (pin.gpu->kind != GP_KIND_GPU || pin.peer->kind == GP_KIND_GPU) {
            REFUSE(hearing, "%s is not a GPU and then a NIC or drive", text);
            continue;
        }
        FOR_EACH (earlier, pins)
            is_repeat |= earlier.gpu == pin.gpu && earlier.peer->kind == pin.peer->kind;
        VEC_PUSH(hearing->arena, *(is_repeat ? &repeats : &pins), pin);
    }
    const struct check *check = check_with(hearing, pins);
    FOR_EACH (pair, check->all_pairs)
        if (pair->is_pinned)
            judge_pair(hearing, check, pair);
    /* A GPU sends to one at a time, so its other pairs are judged alone. */
    FOR_EACH (pin, repeats) {
        const struct check *alone = check_with(hearing, (pin_list){&pin, 1, 1});
        FOR_EACH (pair, alone->all_pairs) {
            if (!pair->is_pinned)
                continue;
            if (judge_class(hearing, &pair->route))
                judge_rate(hearing, &pair->route, pair->route.ceiling_gbps, pair->route.bottleneck,
                           "");
            judge_evidence(hearing, alone, pair);
        }
    }
}

static void ask_about_gaps(struct hearing *hearing)
{
    struct arena *arena = hearing->arena;
    enum pairing_rule pairing = hearing->need->pairing;
    if (hearing->unplaced.count)
        ASK(hearing,
            "Where do the PCIe paths of %s meet those of %s? Please send the block diagram, with "
            "every switch and host bridge up to the sockets.",
            id_list(arena, hearing->unplaced), pairing == ANY_TO_ANY ? "each NIC" : "their NICs");
    if (hearing->vague_hops.count)
        ASK(hearing, "What is the rate (for a link, its generation and width) of the %s?",
            string_list_join(arena, hearing->vague_hops, ", the "));
    if (hearing->unrated.count)
        ASK(hearing,
            "What GPUDirect RDMA rate have you measured from %s, with all GPUs sending? Their "
            "routes pass through parts whose rate no diagram gives.",
            id_list(arena, hearing->unrated));
    if (hearing->unsupported.count)
        ASK(hearing,
            "Do you support GPUDirect from %s in exactly this configuration? Please state so in "
            "writing, or send 'sudo gpupath snapshot -o node.tar.gz' from such a machine.",
            id_list(arena, hearing->unsupported));
    if (hearing->unmeasured.count)
        ASK(hearing,
            "Can you show a direct transfer from %s? Please send a snapshot, and 'sudo gpupath "
            "prove %s-o results.json' from the same machine.",
            id_list(arena, hearing->unmeasured), isnan(hearing->need->gbps) ? "" : "--peer HOST ");
}

struct proposal *proposal_judge(struct arena *arena, const struct need *need,
                                const struct machine *machine)
{
    static void (*const judges[])(struct hearing *) = {judge_one_per_gpu, judge_any_to_any,
                                                       judge_named_pairs};
    struct proposal *proposal = NEW(arena, struct proposal);
    struct hearing hearing = {arena, need, machine, .proposal = proposal};
    *proposal = (struct proposal){machine->name ? machine->name : machine->sources.at[0].file,
                                  machine, .farthest = CLASS_UNKNOWN, NAN};
    if (machine->gpus.count && (int)machine->gpus.count < need->gpus)
        REFUSE(&hearing, "it has %zu of %d GPUs", machine->gpus.count, need->gpus);
    if (machine->gpus.count && (machine->nics.count || need->pairing == NAMED_PAIRS))
        judges[need->pairing](&hearing);
    else if (machine_lists_every_function(machine))
        REFUSE(&hearing, "it has no %s", machine->gpus.count ? "NIC" : "GPU");
    else
        ASK(&hearing, "Which %ss are fitted, and where?", machine->gpus.count ? "NIC" : "GPU");
    ask_about_gaps(&hearing);
    proposal->verdict = proposal->reasons.count     ? GP_OUTCOME_FAILED
                        : proposal->questions.count ? GP_OUTCOME_INCOMPLETE
                                                    : GP_OUTCOME_OK;
    return proposal;
}

const char *proposal_verdict_name(gp_outcome verdict)
{
    return verdict == GP_OUTCOME_OK       ? "meets"
           : verdict == GP_OUTCOME_FAILED ? "does-not-meet"
                                          : "incomplete";
}
