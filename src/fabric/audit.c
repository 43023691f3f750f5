/* A fabric's leaves, and the faults in its shape. */
#include "fabric/audit.h"
#include "base/sets.h"

#include "base/text.h"

#include <string.h>

void add_flaw(struct audit *audit, struct flaw flaw, struct cable *cable)
{
    flaw.order = audit->flaws.count;
    if (cable) {
        cable->is_faulty = true;
        flaw.line = cable->line;
    }
    VEC_PUSH(audit->arena, audit->flaws, flaw);
}

static void find_leaves(struct audit *audit)
{
    FOR_EACH (station, audit->fabric->switches) {
        struct leaf leaf = {.station = station};
        if (station->tier != 1)
            break;
        FOR_EACH (attachment, station->attachments) {
            const struct station *far = attachment.far;
            if (far == station)
                continue;
            *(far->is_switch ? &leaf.up_gbps : &leaf.down_gbps) += attachment.cable->rate.gbps;
            leaf.uplinks += far->is_switch;
        }
        VEC_PUSH(audit->arena, audit->leaves, leaf);
    }
}

static void find_if_cut_off(struct audit *audit)
{
    const struct fabric *fabric = audit->fabric;
    size_t halves = 0;
    FOR_EACH (cable, fabric->cables)
        halves += fabric->lists_both_ends && !cable->is_listed_twice;
    audit->is_cut_off = halves || fabric->ends_midline;
    if (audit->is_cut_off)
        add_flaw(
            audit,
            (struct flaw){
                "cut-off", GP_SEVERITY_ERROR,
                halves ? arena_printf(audit->arena,
                                      "the dump is cut off: %zu of its %zu cables are listed from "
                                      "one end only, so more may be missing",
                                      halves, fabric->cables.count)
                       : "the dump is cut off inside its last line",
                .fix = "save it again, whole; until then uplinks, rails, islands and missing "
                       "cables are not judged"},
            NULL);
}

static void find_self_loops(struct audit *audit)
{
    FOR_EACH (cable, audit->fabric->cables)
        if (cable->ends[0].station == cable->ends[1].station)
            add_flaw(audit,
                     (struct flaw){"self-loop", GP_SEVERITY_WARNING,
                                   arena_printf(audit->arena, "%s: both ends are in one device",
                                                cable_title(audit->arena, audit->fabric, cable)),
                                   .fix = "move one end to where it belongs, or remove the cable"},
                     cable);
}

/* Planes that only hosts join are a design, and no islands. */
static void find_islands(struct audit *audit)
{
    const struct fabric *fabric = audit->fabric;
    struct arena *arena = audit->arena;
    size_t count = fabric->stations.count, *sets = sets_new(arena, count),
           *sizes = NEW_ARRAY(arena, size_t, count), largest = 0;
    FOR_EACH (cable, fabric->cables)
        sets_join(sets, cable->ends[0].station->index, cable->ends[1].station->index);
    FOR_EACH (host, fabric->hosts)
        FOR_EACH (adapter, host->adapters)
            sets_join(sets, adapter->index, host->adapters.at[0]->index);
    FOR_EACH (station, fabric->switches)
        sizes[set_of(sets, station->index)]++;
    FOR_EACH (host, fabric->hosts)
        sizes[set_of(sets, host->adapters.at[0]->index)]++;
    for (size_t i = 0; i < count; i++)
        largest = sizes[i] > sizes[largest] ? i : largest;
    for (int is_switch = 1; is_switch >= 0; is_switch--)
        FOR_EACH (station, fabric->stations) {
            size_t set = set_of(sets, station->index);
            if (set == largest || !sizes[set] || station->is_switch != is_switch)
                continue;
            station->is_faulty = true;
            add_flaw(
                audit,
                (struct flaw){
                    "island", GP_SEVERITY_ERROR,
                    arena_printf(arena,
                                 "%s, with %zu other hosts and switches, has no path to the rest",
                                 is_switch ? station->title : station->name, sizes[set] - 1),
                    .fix = "add its uplinks, or look for one device under two names"},
                NULL);
            sizes[set] = 0;
        }
}

void audit_run(struct audit *audit)
{
    find_leaves(audit);
    find_if_cut_off(audit);
    find_self_loops(audit);
    audit_rates(audit);
    if (!audit->is_cut_off) {
        find_islands(audit);
        audit_uplinks(audit);
        audit_rails(audit);
    }
    audit_sort(audit);
}

static int by_gravity(const void *left, const void *right)
{
    const struct flaw *a = left, *b = right;
    if (a->severity != b->severity)
        return a->severity > b->severity ? -1 : 1;
    int order = strcmp(a->rule, b->rule);
    order = order ? order : text_compare_natural(a->message, b->message);
    return order ? order : a->order < b->order ? -1 : 1;
}

void audit_sort(struct audit *audit)
{
    VEC_SORT(audit->flaws, by_gravity);
}

gp_outcome audit_outcome(const struct audit *audit)
{
    bool has_error = audit->flaws.count && audit->flaws.at[0].severity == GP_SEVERITY_ERROR;
    return has_error || (audit->span && audit->span->unreached) ? GP_OUTCOME_FAILED : GP_OUTCOME_OK;
}
