#include "sweep/survey.h"

#include <math.h>

/* Each failure holds every node up for a timeout, so in a long sweep a dead NIC is left out. */
#define FAILURES_OF_A_DEAD_END 24
#define MOST_NOTES 100

struct rail *survey_add_rail(struct survey *survey, const char *name)
{
    struct rail *rail = NEW(survey->arena, struct rail);
    rail->name = name;
    rail->ends = NEW_ARRAY(survey->arena, struct rail_end, survey->nodes.count);
    VEC_PUSH(survey->arena, survey->rails, rail);
    return rail;
}

void rail_record(struct survey *survey, struct rail *rail, struct measurement measurement)
{
    struct rail_end *ends[] = {&rail->ends[measurement.from], &rail->ends[measurement.to]};
    VEC_PUSH(survey->arena, rail->measurements, measurement);
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        ends[i]->failures = measurement.error ? ends[i]->failures + 1 : 0;
}

bool end_is_usable(const struct survey *survey, const struct rail *rail, size_t node)
{
    const struct rail_end *end = &rail->ends[node];
    return !survey->nodes.at[node]->is_away && !end->fault &&
           end->failures < FAILURES_OF_A_DEAD_END;
}

unsigned survey_full_rounds(const struct survey *survey)
{
    size_t count = survey->nodes.count, all = count % 2 ? count : count - 1;
    return (unsigned)(survey->terms.is_all_pairs || survey->terms.rounds > all
                          ? all
                          : survey->terms.rounds);
}

unsigned survey_rounds(const struct survey *survey)
{
    unsigned most = 0;
    FOR_EACH (rail, survey->rails)
        most = rail->rounds > most ? rail->rounds : most;
    return most;
}

bool survey_note(struct survey *survey, const char *note)
{
    if (survey->notes.count >= MOST_NOTES || string_list_has(survey->notes, note))
        return false;
    VEC_PUSH(survey->arena, survey->notes, arena_strdup(survey->arena, note));
    return true;
}

const char *figure_text(struct arena *arena, double value)
{
    return isnan(value) ? "-" : arena_printf(arena, value >= 99.5 ? "%.0f" : "%.3g", value);
}
