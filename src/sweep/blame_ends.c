/* Naming nodes and NICs, and the switch in their place when nearly all of its NICs are bad. */
#include "sweep/diagnosis.h"

#include <math.h>

/* One switch's ends on one rail. */
struct leaf_tally {
    size_t all, bad;
    bool is_named;
};

static bool is_bad(const struct standing *standing, size_t end)
{
    enum end_state state = standing->ends[end].state;
    if (standing->survey->nodes.at[end]->silence ||
        (rail_is_mixed(standing) && end_is_held_by_ceiling(standing, end)))
        return false;
    return standing->rail->ends[end].fault ? !rail_is_down(standing)
                                           : state == END_SLOW || state == END_LAGGING;
}

static const char *slowness(struct arena *arena, const struct standing *standing, size_t index,
                            struct suspect *suspect)
{
    const struct end_standing *end = &standing->ends[index];
    bool is_out = !way_is_cleared(standing, index, WAY_OUT),
         is_in = !way_is_cleared(standing, index, WAY_IN);
    unsigned witnesses = end->witnesses[WAY_OUT] > end->witnesses[WAY_IN] ? end->witnesses[WAY_OUT]
                                                                          : end->witnesses[WAY_IN];
    suspect->gbps = fmin(end->best_gbps[WAY_OUT], end->best_gbps[WAY_IN]);
    if (suspect->gbps == 0) {
        suspect->problem = PROBLEM_FAILED;
        return arena_printf(arena, "%s with any of %u good partners%s%s",
                            is_out && is_in ? "moved no data"
                            : is_out        ? "could not send"
                                            : "could not receive",
                            witnesses, end->error ? ": " : "", end->error ? end->error : "");
    }
    const char *out = figure_text(arena, end->best_gbps[WAY_OUT]),
               *in = figure_text(arena, end->best_gbps[WAY_IN]);
    const char *rates = is_out && is_in ? arena_printf(arena, "sends %s and receives %s", out, in)
                        : is_out        ? arena_printf(arena, "sends %s", out)
                                        : arena_printf(arena, "receives %s", in);
    return arena_printf(arena, "%s Gb/s at best with %u good partners: %.0f%% of the typical %s%s",
                        rates, witnesses, 100 * suspect->gbps / standing->typical_gbps,
                        figure_text(arena, standing->typical_gbps),
                        end->ceiling_gbps < standing->mark_gbps
                            ? arena_printf(arena, "; its own port or PCIe link allows only %s",
                                           figure_text(arena, end->ceiling_gbps))
                            : "");
}

static const char *relapse(struct arena *arena, const struct standing *standing,
                           const struct end_standing *end, struct suspect *suspect)
{
    suspect->gbps = end->latest_gbps;
    suspect->problem = suspect->gbps > 0 ? PROBLEM_SLOW : PROBLEM_FAILED;
    return arena_printf(
        arena, "was fast at first, and then bad in %u rounds on end: %s", end->streak,
        suspect->gbps > 0 ? arena_printf(arena, "%s Gb/s in the last, against a typical %s",
                                         figure_text(arena, suspect->gbps),
                                         figure_text(arena, standing->typical_gbps))
                          : end->error);
}

static struct suspect bad_end(const struct diagnosis *diagnosis, size_t rail, size_t index)
{
    struct arena *arena = diagnosis->arena;
    const struct survey *survey = diagnosis->survey;
    const struct standing *standing = &diagnosis->standings[rail];
    const struct rail_end *end = &standing->rail->ends[index];
    struct suspect suspect = {SUSPECT_NIC, PROBLEM_SLOW,
                              (int)index,  UNKNOWN,
                              (int)rail,   rail_end_title(arena, survey, rail, index),
                              .gbps = NAN, .expected_gbps = standing->typical_gbps};
    if (end->fault) {
        suspect.problem = PROBLEM_DOWN;
        suspect.message = end->fault;
    } else if (standing->ends[index].state == END_LAGGING) {
        suspect.problem = PROBLEM_LATENCY;
        suspect.message = arena_printf(
            arena, "its latency is %s us at best with %u partners, against a typical %s",
            figure_text(arena, standing->ends[index].best_latency_us),
            standing->ends[index].partners, figure_text(arena, standing->typical_latency_us));
    } else if (standing->ends[index].streak) {
        suspect.message = relapse(arena, standing, &standing->ends[index], &suspect);
    } else {
        suspect.message = slowness(arena, standing, index, &suspect);
    }
    suspect.fix = arena_printf(
        arena, "run 'sudo gpupath check' on %s; if that finds nothing, %s",
        survey->nodes.at[index]->host,
        suspect.problem == PROBLEM_LATENCY ? "look at its load, CPU governor and sleep states"
        : end->cable                       ? arena_printf(arena, "reseat or swap the cable %s",
                                                          cable_title(arena, survey->fabric, end->cable))
                     : "reseat or swap its cable, and look at the switch's port");
    return suspect;
}

static struct leaf_tally *tally_leaves(struct arena *arena, const struct standing *standing)
{
    const struct survey *survey = standing->survey;
    struct leaf_tally *tallies =
        NEW_ARRAY(arena, struct leaf_tally, survey->fabric ? survey->fabric->stations.count : 1);
    for (size_t i = 0; i < survey->nodes.count; i++) {
        const struct station *leaf = standing->rail->ends[i].leaf;
        if (leaf && !survey->nodes.at[i]->is_away) {
            tallies[leaf->index].all++;
            tallies[leaf->index].bad += is_bad(standing, i) && !end_is_held_by_ceiling(standing, i);
        }
    }
    return tallies;
}

/* Returns whether its switch stands in for this end. */
static bool blame_leaf(struct diagnosis *diagnosis, struct leaf_tally *tallies,
                       struct suspect suspect)
{
    const struct station *leaf = diagnosis->survey->rails.at[suspect.rail]->ends[suspect.node].leaf;
    struct leaf_tally *tally = leaf ? &tallies[leaf->index] : NULL;
    if (!tally || tally->bad < 2 || 4 * tally->bad < 3 * tally->all ||
        end_is_held_by_ceiling(&diagnosis->standings[suspect.rail], (size_t)suspect.node))
        return false;
    suspect.message = arena_printf(diagnosis->arena,
                                   "%zu of this job's %zu NICs on it are bad. One of them, %s: %s",
                                   tally->bad, tally->all, suspect.name, suspect.message);
    suspect.kind = SUSPECT_SWITCH;
    suspect.node = UNKNOWN;
    suspect.name = leaf->title;
    suspect.fix = "look at the switch's log, its ports' counters and its uplinks";
    if (!tally->is_named)
        accuse(diagnosis, suspect);
    return tally->is_named = true;
}

static void blame_node(struct diagnosis *diagnosis, struct leaf_tally **tallies, size_t node)
{
    const struct survey *survey = diagnosis->survey;
    struct suspect nics[MOST_RAILS];
    size_t count = 0;
    for (size_t rail = 0; rail < survey->rails.count; rail++) {
        if (!is_bad(&diagnosis->standings[rail], node))
            continue;
        diagnosis->is_excluded[node] = true;
        nics[count] = bad_end(diagnosis, rail, node);
        count += !blame_leaf(diagnosis, tallies[rail], nics[count]);
    }
    if (count && count == survey->rails.count) {
        if (count > 1) {
            nics->message = arena_printf(diagnosis->arena, "all %zu of its NICs are bad. On %s: %s",
                                         count, survey->rails.at[0]->name, nics->message);
            nics->fix = "run 'sudo gpupath check' there, and look for other jobs on it";
            nics->rail = UNKNOWN;
        }
        nics->kind = SUSPECT_NODE;
        nics->name = survey->nodes.at[node]->name;
        count = 1;
    }
    for (size_t i = 0; i < count; i++)
        accuse(diagnosis, nics[i]);
}

static void blame_silence(struct diagnosis *diagnosis, size_t node)
{
    const struct survey_node *silent = diagnosis->survey->nodes.at[node];
    diagnosis->is_excluded[node] = true;
    accuse(diagnosis,
           (struct suspect){SUSPECT_NODE, PROBLEM_SILENT, (int)node, UNKNOWN, UNKNOWN, silent->name,
                            silent->silence,
                            "see that it is alive, and that the network that MPI uses reaches it",
                            .gbps = NAN, .expected_gbps = NAN});
}

void blame_ends(struct diagnosis *diagnosis)
{
    const struct survey *survey = diagnosis->survey;
    struct leaf_tally **tallies =
        NEW_ARRAY(diagnosis->arena, struct leaf_tally *, survey->rails.count);
    for (size_t rail = 0; rail < survey->rails.count; rail++)
        tallies[rail] = tally_leaves(diagnosis->arena, &diagnosis->standings[rail]);
    FOR_EACH (node, survey->nodes)
        if (node->silence)
            blame_silence(diagnosis, node_index);
        else
            blame_node(diagnosis, tallies, node_index);
}
