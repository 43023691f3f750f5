/* Judging a sweep, and its reports. */
#include "api/handles.h"
#include "api/sweep/leader.h"

static bool conclude(void *context, gp_error *error)
{
    gp_sweep *sweep = context;
    struct survey *survey = &sweep->survey;
    sweep->diagnosis = NULL;
    arena_clear(sweep->verdict_arena);
    if (sweep->stage < STAGE_MEASURING || !survey->rails.count)
        return fail_usage(error, "the sweep has not begun to measure");
    survey->terms = sweep->options.terms;
    survey->transport = choice_name(sweep_transport_names, sweep->options.transport);
    survey->memory = sweep->options.memory ? sweep->options.memory : "host";
    sweep->diagnosis = diagnose_survey(sweep->verdict_arena, survey);
    return folder_save_reports(sweep, error);
}

bool gp_sweep_conclude(gp_sweep *sweep, gp_error *error)
{
    return arena_guard(sweep->arena, conclude, sweep, error);
}

gp_outcome gp_sweep_outcome(const gp_sweep *sweep)
{
    return sweep->diagnosis ? diagnosis_outcome(sweep->diagnosis) : GP_OUTCOME_INCOMPLETE;
}

static bool is_concluded(const struct rendering *rendering, gp_error *error)
{
    return rendering->subject || fail_usage(error, "the sweep has not been concluded");
}

static const char *write_report(struct arena *arena, const struct rendering *rendering,
                                gp_error *error)
{
    if (!is_concluded(rendering, error))
        return NULL;
    switch (rendering->format) {
    case GP_FORMAT_TEXT:
        return sweep_text(arena, rendering->subject, rendering->flags);
    case GP_FORMAT_JSON:
        return sweep_json(arena, rendering->subject);
    case GP_FORMAT_CSV:
        return sweep_csv(arena, rendering->subject);
    case GP_FORMAT_SVG:
        return sweep_svg(arena, rendering->subject);
    default:
        return refuse_format(error);
    }
}

char *gp_sweep_render(const gp_sweep *sweep, gp_format format, unsigned flags, gp_error *error)
{
    return render((struct rendering){sweep->diagnosis, format, flags, write_report}, error);
}

static const char *write_exclusions(struct arena *arena, const struct rendering *rendering,
                                    gp_error *error)
{
    return is_concluded(rendering, error) ? sweep_exclusions(arena, rendering->subject) : NULL;
}

char *gp_sweep_exclusions_render(const gp_sweep *sweep, gp_error *error)
{
    return render((struct rendering){sweep->diagnosis, .write = write_exclusions}, error);
}
