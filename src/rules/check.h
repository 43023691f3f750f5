/* One run of all rules over a machine: pairs, verdicts, findings, and what is still unknown. */
#ifndef RULES_CHECK_H
#define RULES_CHECK_H

#include "analysis/pairing.h"
#include "model/verdict.h"

struct waiver {
    const struct rule *rule;
    const struct node *device; /* NULL for all */
};

struct check_options {
    int within;        /* a gp_class, or UNKNOWN */
    unsigned required; /* one bit for each gp_evidence */
    pin_list pins;
    VEC(struct waiver) waivers;
};

struct finding {
    const struct rule *rule;
    gp_severity severity;
    node_list devices;
    node_list links; /* the PCIe links at fault, each by its card or by the port above it */
    const char *message, *evidence, *fix;
    double gain_gbps;      /* over all pairs, with all running; NAN when the model cannot say */
    struct what_if repair; /* where only the rule knows it: a port's right rate */
    const char *cost;      /* what the fix gives up, or NULL */
    int survives_reboot;   /* 1, 0, or UNKNOWN where there is nothing to set */
    bool blocks;           /* fails the pairs that it affects, though it is no error */
    VEC(struct pair *) affected;
    size_t order;
};

/* A missing fact, and how to get it. */
struct gap {
    gp_evidence evidence;
    const char *missing, *collect;
};

struct check {
    struct arena *arena;
    const struct machine *machine;
    struct check_options options;
    struct pairing network, storage;
    VEC(struct pair *) all_pairs; /* those of both pairings that have a peer */
    node_list nics_in_use;        /* any GPU's candidates, and active ones whose place is unknown */
    node_list fast_nics;          /* see fast_nics() */
    bool *is_fast;                /* by a NIC's rank */
    VEC(struct used_link *) links_in_use;
    bool is_virtual;                /* an input says so or, failing that, shows emulated devices */
    VEC(struct finding *) findings; /* by severity, then by gain */
    VEC(struct finding *) waived;
    VEC(struct gap) gaps;
    gp_outcome outcome;
    size_t what_ifs_left;
};

struct check *check_run(struct arena *arena, const struct machine *machine,
                        struct check_options options);

/* With no pins, waivers or requirements. */
static inline struct check *check_plainly(struct arena *arena, const struct machine *machine)
{
    return check_run(arena, machine, (struct check_options){.within = UNKNOWN});
}

/* GPU to NIC, and pinned drives: the nearest drive is often only the boot drive. */
static inline bool decides_outcome(const struct pair *pair)
{
    return !pair->peer || pair->peer->kind == GP_KIND_NIC || pair->is_pinned;
}

/* The findings of one severity that are not waived. */
size_t count_findings(const struct check *check, gp_severity severity);

/* The worst verdict among the pairs that decide the outcome. */
gp_verdict check_verdict(const struct check *check, gp_evidence evidence);

/* A supplier's word on the support of a pair: pass, fail, or unknown if there is none. */
gp_verdict stated_support(const struct check *check, const struct pair *pair);

static inline bool support_is_only_stated(const struct check *check, const struct pair *pair)
{
    return pair->verdicts[GP_EVIDENCE_SUPPORT] == GP_VERDICT_UNKNOWN &&
           stated_support(check, pair) == GP_VERDICT_PASS;
}

#endif
