#include "decide/diff.h"

#include "analysis/fingerprint.h"
#include "base/text.h"
#include "decide/inventory.h"
#include "rules/rule.h"

/* Rates nearer than this differ only by how two inputs round. */
#define SAME_RATE 0.99

struct matchup {
    struct arena *arena;
    struct diff *diff;
    item_list old_items, new_items;
    const struct item **partners;     /* by an old item's place in its list */
    bool *is_claimed;                 /* likewise for the new */
    const struct node **counterparts; /* by an old node's index */
    bool are_alike; /* the inputs are of one kind, and so would show the same things */
};

static bool are_alike(const struct machine *a, const struct machine *b)
{
    return text_equal(a->sources.at[0].format, b->sources.at[0].format);
}

/* Whether a device that this machine's inputs lack may be there all the same. */
static bool may_omit(const struct matchup *matchup, const struct machine *machine, gp_kind kind)
{
    static const char *const whole[] = {"sysfs", "lspci", "hwloc", "yaml", NULL};
    if (matchup->are_alike || kind == GP_KIND_GPU)
        return false;
    FOR_EACH (source, machine->sources)
        if (text_has_any_word(source.format, whole))
            return false;
    string_list_add_once(matchup->arena, &matchup->diff->uncompared,
                         kind == GP_KIND_NIC ? "the number of NICs" : "drives");
    return true;
}

/* The ways to know a part again, surest first. Each gives NULL where it does not apply. */
static const char *by_place(const struct item *item)
{
    return item->place;
}

static const char *by_serial(const struct item *item)
{
    return item->node ? item->node->serial : NULL;
}

static const char *by_address(const struct item *item)
{
    return item->node ? item->node->address_text : NULL;
}

static const char *by_id(const struct item *item)
{
    return item->node ? item->node->id : NULL;
}

static bool has_place_in_a_tree(const struct item *item)
{
    return *item->place == '/';
}

static void match_by(struct matchup *matchup, const char *(*key_of)(const struct item *))
{
    struct map unclaimed = {0};
    FOR_EACH (item, matchup->new_items)
        if (!matchup->is_claimed[item_index] && key_of(&item))
            map_put(matchup->arena, &unclaimed, key_of(&item), &matchup->new_items.at[item_index]);
    FOR_EACH (item, matchup->old_items) {
        const struct item *other = matchup->partners[item_index] || !key_of(&item)
                                       ? NULL
                                       : map_get(&unclaimed, key_of(&item));
        /* Between two whole trees, addresses and ids shift with whatever came or went. */
        bool is_weak = (key_of == by_address || key_of == by_id) && other &&
                       has_place_in_a_tree(&item) && has_place_in_a_tree(other);
        if (!other || is_weak || matchup->is_claimed[other - matchup->new_items.at] ||
            (item.node && item.node->kind != other->node->kind))
            continue;
        matchup->partners[item_index] = other;
        matchup->is_claimed[other - matchup->new_items.at] = true;
        if (item.node)
            matchup->counterparts[item.node->index] = other->node;
    }
}

static bool touches(const struct pair *pair, const struct node *node)
{
    if (pair->gpu == node || pair->peer == node)
        return true;
    FOR_EACH (port, pair->route.switch_ports)
        if (port == node)
            return true;
    FOR_EACH (hop, pair->route.hops)
        if (hop.node == node || (is_port(node) && hop.node->parent == node))
            return true;
    return false;
}

static void add_alteration(struct matchup *matchup, const struct item *before,
                           const struct item *now, struct alteration alteration)
{
    const struct check *check = before ? matchup->diff->before : matchup->diff->now;
    const struct node *node = (before ? before : now)->node;
    alteration.old_node = before ? before->node : NULL;
    alteration.new_node = now ? now->node : NULL;
    alteration.part = (before ? before : now)->title;
    FOR_EACH (pair, check->all_pairs)
        if (!node || touches(pair, node))
            node_list_add_once(matchup->arena, &alteration.gpus, pair->gpu);
    VEC_PUSH(matchup->arena, matchup->diff->alterations, alteration);
}

/* Inputs name one chip in different ways. */
static bool is_same_chip(const struct node *a, const struct node *b)
{
    return known(a->facts.device) && a->facts.device == b->facts.device &&
           a->facts.vendor == b->facts.vendor;
}

static void compare_items(struct matchup *matchup, const struct item *before,
                          const struct item *now)
{
    struct arena *arena = matchup->arena;
    if (has_place_in_a_tree(before) && has_place_in_a_tree(now) &&
        !text_equal(before->place, now->place))
        add_alteration(matchup, before, now,
                       (struct alteration){.field = "place",
                                           before->node->address_text,
                                           now->node->address_text,
                                           arena_printf(arena, "%s has moved, and is %s",
                                                        before->title, now->title)});
    FOR_EACH (field, before->fields) {
        const char *value = item_value(now, field.name);
        if (text_equal(field.name, "model") && !matchup->are_alike &&
            is_same_chip(before->node, now->node))
            continue;
        if (value && !text_equal(value, field.value))
            add_alteration(
                matchup, before, now,
                (struct alteration){.field = field.name,
                                    field.value,
                                    value,
                                    arena_printf(arena, "%s: %s was %s, and is %s", before->title,
                                                 field.name, field.value, value)});
        else if (!value && !text_equal(field.name, FIELD_LOADED_WIDTH))
            string_list_add_once(arena, &matchup->diff->uncompared, field.name);
    }
    FOR_EACH (field, now->fields)
        if (!item_value(before, field.name) && !text_equal(field.name, FIELD_LOADED_WIDTH))
            string_list_add_once(arena, &matchup->diff->uncompared, field.name);
}

static void find_alterations(struct matchup *matchup)
{
    struct arena *arena = matchup->arena;
    FOR_EACH (item, matchup->old_items)
        if (matchup->partners[item_index])
            compare_items(matchup, &item, matchup->partners[item_index]);
        else if (item.node->id && !may_omit(matchup, matchup->diff->now->machine, item.node->kind))
            add_alteration(
                matchup, &item, NULL,
                (struct alteration){.field = "device",
                                    kind_name(item.node->kind),
                                    .message = arena_printf(arena, "%s is gone", item.title)});
    FOR_EACH (item, matchup->new_items)
        if (!matchup->is_claimed[item_index] && item.node->id &&
            !may_omit(matchup, matchup->diff->before->machine, item.node->kind))
            add_alteration(matchup, NULL, &item,
                           (struct alteration){.field = "device",
                                               .now = kind_name(item.node->kind),
                                               arena_printf(arena, "%s is new", item.title)});
}

/* Between two nodes every serial number differs, which must not bury the rest. */
static void put_serials_last(struct arena *arena, struct diff *diff)
{
    struct diff unsorted = *diff;
    diff->alterations.at = NEW_ARRAY(arena, struct alteration, unsorted.alterations.room);
    diff->alterations.count = 0;
    for (int is_serial = 0; is_serial < 2; is_serial++)
        FOR_EACH (alteration, unsorted.alterations)
            if (text_equal(alteration.field, FIELD_SERIAL) == is_serial)
                VEC_PUSH(arena, diff->alterations, alteration);
}

/* A bound says nothing against a rate that is known. */
static bool has_slowed(const struct pair *before, const struct pair *now)
{
    bool are_comparable = !before->route.is_upper_bound || now->route.is_upper_bound;
    return are_comparable && (now->route.ceiling_gbps < SAME_RATE * before->route.ceiling_gbps ||
                              now->shared_gbps < SAME_RATE * before->shared_gbps);
}

static bool can_carry(const struct pair *pair)
{
    return !is_network(pair) || (nic_does_rdma(pair->peer) != 0 && !nic_is_unusable(pair->peer));
}

static bool is_worse(const struct pair *before, const struct pair *now)
{
    if (!before || !before->peer || !now || !now->peer)
        return before && before->peer;
    if (can_carry(before) != can_carry(now))
        return can_carry(before);
    bool has_fallen = false;
    for (size_t i = 0; i < EVIDENCE_KINDS; i++)
        has_fallen |= before->verdicts[i] && now->verdicts[i] > before->verdicts[i];
    return has_fallen || now->route.path_class.nearest > before->route.path_class.farthest ||
           has_slowed(before, now);
}

static void note_lapses(struct matchup *matchup, const struct pair *before, const struct pair *now)
{
    for (gp_evidence evidence = 0; before && before->peer && evidence < EVIDENCE_KINDS;
         evidence++) {
        gp_verdict was = before->verdicts[evidence],
                   is = now ? now->verdicts[evidence] : GP_VERDICT_UNKNOWN;
        if (was && was != is)
            VEC_PUSH(matchup->arena, matchup->diff->lapsed,
                     arena_printf(matchup->arena, "%s of %s with %s was %s, and is %s",
                                  evidence_name(evidence), before->gpu->id, before->peer->id,
                                  verdict_name(was), verdict_name(is)));
    }
}

static void compare_pair(struct matchup *matchup, const struct pair *before, const struct pair *now)
{
    struct pair_change change = {before, now, is_worse(before, now), is_worse(now, before)};
    bool has_other_peer = before && now && before->peer && now->peer &&
                          !before->peer->physical_function &&
                          matchup->counterparts[before->peer->index] != now->peer;
    change.is_better &= !change.is_worse;
    note_lapses(matchup, before, now);
    matchup->diff->is_worse |= change.is_worse;
    if (change.is_worse || change.is_better || has_other_peer)
        VEC_PUSH(matchup->arena, matchup->diff->pairs, change);
}

static void compare_pairings(struct matchup *matchup, const struct pairing *before,
                             const struct pairing *now)
{
    bool *is_seen = NEW_ARRAY(matchup->arena, bool, now->pairs.count);
    FOR_EACH (pair, before->pairs) {
        const struct node *gpu = matchup->counterparts[pair->gpu->index];
        if (gpu)
            is_seen[gpu->rank] = true;
        if (!pair->gpu->physical_function)
            compare_pair(matchup, pair, gpu ? now->pairs.at[gpu->rank] : NULL);
    }
    FOR_EACH (pair, now->pairs)
        if (!is_seen[pair_index] && !pair->gpu->physical_function)
            compare_pair(matchup, NULL, pair);
}

static bool is_same_finding(const struct matchup *matchup, const struct finding *before,
                            const struct finding *now)
{
    if (before->rule != now->rule || before->severity != now->severity ||
        !before->devices.count != !now->devices.count)
        return false;
    const struct node *first =
        before->devices.count ? matchup->counterparts[before->devices.at[0]->index] : NULL;
    return !first || first == now->devices.at[0];
}

static void compare_findings(struct matchup *matchup)
{
    struct diff *diff = matchup->diff;
    bool *is_old = NEW_ARRAY(matchup->arena, bool, diff->now->findings.count);
    FOR_EACH (before, diff->before->findings) {
        size_t at = 0;
        while (at < diff->now->findings.count &&
               (is_old[at] || !is_same_finding(matchup, before, diff->now->findings.at[at])))
            at++;
        if (at < diff->now->findings.count)
            is_old[at] = true;
        else if (before->severity != GP_SEVERITY_NOTE)
            VEC_PUSH(matchup->arena, diff->fixed_findings, before);
    }
    FOR_EACH (finding, diff->now->findings)
        if (!is_old[finding_index] && finding->severity != GP_SEVERITY_NOTE)
            VEC_PUSH(matchup->arena, diff->new_findings, finding);
}

struct diff *diff_machines(struct arena *arena, const struct machine *before,
                           const struct machine *now)
{
    static const char *(*const ways[])(const struct item *) = {by_place, by_serial, by_address,
                                                               by_id};
    /* What was measured before still counts, if the configuration is the same. */
    struct machine *later = NEW(arena, struct machine);
    *later = *now;
    if (!later->results.count)
        later->results = before->results;
    struct diff *diff = NEW(arena, struct diff);
    struct matchup matchup = {arena, diff, inventory_of(arena, before, (root_list){0}, true),
                              .new_items = inventory_of(arena, now, roots_of(arena, before), true),
                              .are_alike = are_alike(before, now)};
    *diff = (struct diff){check_plainly(arena, before), .now = check_plainly(arena, later)};
    matchup.partners = NEW_ARRAY(arena, const struct item *, matchup.old_items.count);
    matchup.is_claimed = NEW_ARRAY(arena, bool, matchup.new_items.count);
    matchup.counterparts = NEW_ARRAY(arena, const struct node *, before->nodes.count);
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        match_by(&matchup, ways[i]);
    find_alterations(&matchup);
    put_serials_last(arena, diff);
    /* Otherwise only the inputs differ, in what they show. */
    if (matchup.are_alike || diff->alterations.count) {
        compare_pairings(&matchup, &diff->before->network, &diff->now->network);
        if (!may_omit(&matchup, before, GP_KIND_NVME) && !may_omit(&matchup, now, GP_KIND_NVME))
            compare_pairings(&matchup, &diff->before->storage, &diff->now->storage);
        compare_findings(&matchup);
    }
    if (machine_lists_every_function(before) && machine_lists_every_function(now) &&
        fingerprint_compare(arena, fingerprint_of(arena, before), now).changes.count)
        VEC_PUSH(arena, diff->lapsed, "any results of 'gpupath prove' from before are stale");
    return diff;
}
