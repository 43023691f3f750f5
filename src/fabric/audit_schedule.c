/* The cables that are there, against those that should be. */
#include "base/text.h"
#include "base/units.h"
#include "fabric/audit.h"

struct collation {
    struct audit *audit;
    struct fabric *schedule;
    struct station **planned; /* by a real station's index */
    struct map halves;        /* of swaps, by the lines of their two planned cables */
    struct map settled; /* by address: planned cables that are there, and real ones in a swap */
};

static void settle(struct collation *collation, struct cable *cable)
{
    map_put_number(collation->audit->arena, &collation->settled, (uintptr_t)cable, cable);
}

static bool is_settled(const struct collation *collation, const struct cable *cable)
{
    return map_get_number(&collation->settled, (uintptr_t)cable);
}

static struct station *planned_station(struct arena *scratch, const struct fabric *schedule,
                                       const struct station *station)
{
    const char *names[] = {station->guid, station->title, station->name,
                           station->host ? station->host->name : NULL};
    struct station *found = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !found; i++)
        found = names[i] ? map_get(&schedule->by_key, lowered(scratch, names[i])) : NULL;
    return found;
}

/* The planned cable at a real one's end, or NULL. */
static struct cable *planned_at(const struct collation *collation, struct cable_end end)
{
    const struct station *station = collation->planned[end.station->index];
    int port =
        end.port < 0
            ? fabric_port(collation->schedule,
                          port_label(collation->audit->arena, collation->audit->fabric, end.port))
            : end.port;
    if (!station)
        return NULL;
    /* A schedule that names only the host does not say which adapter. */
    if (end.station->adapter && !station->adapter)
        return station->attachments.count == 1 ? station->attachments.at[0].cable : NULL;
    return cable_at(station, port);
}

static struct cable *as_planned(const struct collation *collation, const struct cable *cable)
{
    for (int side = 0; side < 2; side++) {
        struct cable *planned = planned_at(collation, cable->ends[side]);
        const struct station *near = collation->planned[cable->ends[side].station->index],
                             *real = cable->ends[!side].station,
                             *far = collation->planned[real->index];
        if (planned &&
            (planned == planned_at(collation, cable->ends[!side]) ||
             (far && real->adapter && !far->adapter && far_station(planned, near) == far)))
            return planned;
    }
    return NULL;
}

static void judge_rate(struct audit *audit, struct cable *cable, const struct cable *planned)
{
    struct arena *arena = audit->arena;
    /* Up to QDR, InfiniBand is sold by its signalling rate. */
    double wanted = known(cable->rate.lanes) && !known(planned->rate.lanes)
                        ? port_data_mbps(planned->rate.gbps, LAYER_INFINIBAND) / 1000.0
                        : planned->rate.gbps;
    if (!is_slower_port(cable->rate.gbps, wanted))
        return;
    add_flaw(
        audit,
        (struct flaw){"wrong-rate", GP_SEVERITY_ERROR,
                      arena_printf(arena, "%s runs at %s, not the schedule's %s",
                                   cable_title(arena, audit->fabric, cable),
                                   rate_name(arena, cable->rate), rate_name(arena, planned->rate)),
                      .fix = "check the cable's part number, then reseat or replace it"},
        cable);
}

/* Two cables that join the ends of the same two planned ones have been swapped. */
static bool completes_a_swap(struct collation *collation, struct cable *cable)
{
    struct audit *audit = collation->audit;
    struct arena *arena = audit->arena;
    struct cable *a = planned_at(collation, cable->ends[0]),
                 *b = planned_at(collation, cable->ends[1]);
    if (!a || !b)
        return false;
    uint64_t key =
        a->line < b->line ? (uint64_t)a->line << 32 | b->line : (uint64_t)b->line << 32 | a->line;
    struct cable *other = map_get_number(&collation->halves, key);
    if (!other) {
        map_put_number(arena, &collation->halves, key, cable);
        return false;
    }
    settle(collation, a);
    settle(collation, b);
    settle(collation, other);
    other->is_faulty = true;
    add_flaw(audit,
             (struct flaw){"swapped-cables", GP_SEVERITY_ERROR,
                           arena_printf(arena, "%s, and %s, should be %s, and %s",
                                        cable_title(arena, audit->fabric, other),
                                        cable_title(arena, audit->fabric, cable),
                                        cable_title(arena, collation->schedule, a),
                                        cable_title(arena, collation->schedule, b)),
                           .fix = "exchange one end of each"},
             cable);
    return true;
}

void audit_against(struct audit *audit, struct fabric *schedule)
{
    struct arena *arena = audit->arena, *scratch = arena_scratch(arena);
    const struct fabric *fabric = audit->fabric;
    struct collation collation = {
        audit, schedule, .planned = NEW_ARRAY(arena, struct station *, fabric->stations.count)};
    VEC(struct cable *) strays = {0};
    FOR_EACH (station, fabric->stations)
        collation.planned[station->index] = planned_station(scratch, schedule, station);
    arena_clear(scratch);
    FOR_EACH (cable, fabric->cables) {
        struct cable *planned = as_planned(&collation, cable);
        if (planned) {
            settle(&collation, planned);
            judge_rate(audit, cable, planned);
        } else if (!completes_a_swap(&collation, cable)) {
            VEC_PUSH(arena, strays, cable);
        }
    }
    FOR_EACH (cable, strays)
        if (!is_settled(&collation, cable))
            add_flaw(audit,
                     (struct flaw){
                         "extra-cable", GP_SEVERITY_WARNING,
                         arena_printf(arena, "%s is not in the schedule",
                                      cable_title(arena, fabric, cable)),
                         .fix = "move it to where a cable is missing, or add it to the schedule"},
                     cable);
    FOR_EACH (cable, schedule->cables)
        if (!audit->is_cut_off && !is_settled(&collation, cable))
            add_flaw(audit,
                     (struct flaw){"missing-cable", GP_SEVERITY_ERROR,
                                   arena_printf(arena, "%s (%s:%u) is missing or down",
                                                cable_title(arena, schedule, cable), schedule->file,
                                                cable->line),
                                   .fix = "fit or reseat it, and see that both ends have power"},
                     NULL);
    audit_sort(audit);
}
