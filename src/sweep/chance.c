/*
 * Flows that share a link slow each other, and some paths may be dead, through no fault of any end.
 * The more of that a rail shows, the more it takes to blame one.
 */
#include "sweep/standing.h"

#include <limits.h>
#include <math.h>

#define FEWEST_WITNESSES 2

/* More, for an end that was once cleared. */
#define SHORTEST_RELAPSE 3

static enum trouble_kind trouble_of(const struct standing *standing, const struct measurement *one)
{
    return one->error                          ? BY_FAILING
           : rate_is_slow(standing, one->gbps) ? BY_SLOWNESS
                                               : TROUBLE_KINDS;
}

/* Between cleared ends, but for the one that has the most of it, which may well be at fault. */
static double share_of(struct arena *arena, const struct standing *standing, enum trouble_kind kind)
{
    unsigned *troubles = NEW_ARRAY(arena, unsigned, standing->survey->nodes.count), most = 0,
             full_rounds = survey_full_rounds(standing->survey);
    size_t troubled = 0, all = 0;
    FOR_EACH (one, standing->rail->measurements) {
        if (one.round >= full_rounds || !end_is_cleared(standing, one.from) ||
            !end_is_cleared(standing, one.to))
            continue;
        all++;
        if (trouble_of(standing, &one) != kind)
            continue;
        troubled++;
        most = ++troubles[one.from] > most ? troubles[one.from] : most;
        most = ++troubles[one.to] > most ? troubles[one.to] : most;
    }
    return troubled > most ? (double)(troubled - most) / (double)(all - most) : 0;
}

void find_background(struct arena *arena, struct standing *standing)
{
    for (enum trouble_kind kind = 0; kind < TROUBLE_KINDS; kind++)
        standing->background[kind] = share_of(arena, standing, kind);
}

static unsigned run_beyond_chance(const struct standing *standing, double share, unsigned fewest)
{
    const struct survey *survey = standing->survey;
    double tries = ODDS_AGAINST_CHANCE * (double)(WAYS * survey->nodes.count * survey->rails.count);
    return share >= 1 ? UINT_MAX
                      : (unsigned)fmax(fewest, fmin(ceil(log(tries) / -log(share)), 1e9));
}

unsigned witnesses_needed(const struct standing *standing, enum trouble_kind kind)
{
    return run_beyond_chance(standing, standing->background[kind], FEWEST_WITNESSES);
}

bool rail_is_calm(const struct standing *standing)
{
    return standing->background[BY_SLOWNESS] <= CALM_SHARE;
}

/* How an end's latest round went. A later one outweighs an earlier. */
enum mood { MOOD_FINE, MOOD_EXCUSED, MOOD_TROUBLED };

struct latest {
    uint32_t round;
    enum mood mood;
};

static void close_round(struct end_standing *end, struct latest latest)
{
    if (end->state != END_SLOW && latest.mood != MOOD_EXCUSED)
        end->streak = latest.mood == MOOD_FINE ? 0 : end->streak + 1;
}

static void count_streaks(struct arena *arena, struct standing *standing)
{
    size_t count = standing->survey->nodes.count;
    struct latest *latest = NEW_ARRAY(arena, struct latest, count);
    for (size_t i = 0; i < count; i++)
        close_round(&standing->ends[i], latest[i]);
    FOR_EACH (one, standing->rail->measurements)
        for (size_t side = 0; side < 2; side++) {
            uint32_t end = side ? one.to : one.from, partner = side ? one.from : one.to;
            enum trouble_kind trouble = trouble_of(standing, &one);
            enum mood mood = trouble == TROUBLE_KINDS ? MOOD_FINE
                             : end_is_at_fault(standing, partner) ||
                                     (trouble == BY_SLOWNESS && !rail_is_calm(standing))
                                 ? MOOD_EXCUSED
                                 : MOOD_TROUBLED;
            if (latest[end].round != one.round) {
                close_round(&standing->ends[end], latest[end]);
                latest[end] = (struct latest){one.round, MOOD_FINE};
            }
            latest[end].mood = mood > latest[end].mood ? mood : latest[end].mood;
            if (mood == MOOD_TROUBLED)
                standing->ends[end].latest_gbps = one.error ? 0 : one.gbps;
        }
    for (size_t i = 0; i < count; i++)
        close_round(&standing->ends[i], latest[i]);
}

void find_relapses(struct arena *arena, struct standing *standing)
{
    size_t count = standing->survey->nodes.count, relapses = 0;
    /* Either way of a round may have it. */
    double share = WAYS * (standing->background[BY_FAILING] +
                           (rail_is_calm(standing) ? standing->background[BY_SLOWNESS] : 0));
    unsigned needed = run_beyond_chance(standing, share, SHORTEST_RELAPSE);
    count_streaks(arena, standing);
    for (size_t i = 0; i < count; i++)
        relapses += standing->ends[i].streak >= needed;
    if (!relapses || 2 * relapses > count)
        return;
    for (struct end_standing *end = standing->ends; end < standing->ends + count; end++)
        if (end->streak >= needed && end->state != END_DOUBTED)
            end->state = END_SLOW;
    count_streaks(arena, standing);
}
