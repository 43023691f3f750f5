#include "api/sweep/leader.h"

#include "api/handles.h"
#include "base/json_values.h"
#include "base/text.h"
#include "host/json_input.h"

#include <limits.h>

/* Reading a large server and opening its GPUs takes a while. */
#define SETUP_TIMEOUTS 24

struct call {
    struct arena *arena;
    gp_sweep *sweep;
    const char *first, *second;
    const gp_input *input;
    size_t rank;
};

static bool make(void *context, gp_error *error)
{
    struct call *call = context;
    struct arena *arena = call->arena;
    call->sweep = NEW(arena, gp_sweep);
    *call->sweep = (gp_sweep){arena, arena_scratch(arena), arena_scratch(arena),
                              sweep_options_new(), .survey.arena = arena};
    if (call->input)
        call->sweep->stage = STAGE_DONE;
    return !call->input || folder_read(call->sweep, call->input, error);
}

gp_sweep *gp_sweep_new(gp_error *error)
{
    struct call call = {.arena = arena_new()};
    return make_handle(call.arena, make, &call, error) ? call.sweep : NULL;
}

gp_sweep *gp_sweep_read(const gp_input *input, gp_error *error)
{
    if (!input || !input->name || (input->kind != GP_INPUT_PATH && input->kind != GP_INPUT_BYTES)) {
        error_set(error, GP_ERROR_USAGE, NOWHERE, "a sweep is read from a named path, or bytes");
        return NULL;
    }
    struct call call = {arena_new(), .input = input};
    return make_handle(call.arena, make, &call, error) ? call.sweep : NULL;
}

void gp_sweep_free(gp_sweep *sweep)
{
    if (sweep)
        arena_free(sweep->arena);
}

static bool set(void *context, gp_error *error)
{
    const struct call *call = context;
    gp_sweep *sweep = call->sweep;
    if (sweep->stage != STAGE_NEW && !sweep_option_judges(call->first))
        return fail_usage(error, "once a sweep has begun, only --tolerance, --min-percent and "
                                 "--expect can change");
    return sweep_options_set(sweep->arena, &sweep->options, call->first, call->second, error);
}

bool gp_sweep_set(gp_sweep *sweep, const char *name, const char *value, gp_error *error)
{
    return arena_guard(sweep->arena, set,
                       &(struct call){.sweep = sweep, .first = name, .second = value}, error);
}

static bool place_in_fabric(void *context, gp_error *error)
{
    gp_sweep *sweep = context;
    if (!sweep->fabric || survey_place(&sweep->survey, sweep->fabric))
        return true;
    if (sweep->options.transport != SWEEP_OVER_MPI)
        return fail_usage(error, "the fabric's dump shows none of these NICs on a switch: neither "
                                 "their GUIDs nor their hosts' and adapters' names are in it");
    survey_note(&sweep->survey,
                "--fabric was of no use: MPI does not say which NIC it takes, and the "
                "dump shows none of these hosts with only one");
    return true;
}

bool gp_sweep_fabric(gp_sweep *sweep, const gp_fabric *fabric, gp_error *error)
{
    sweep->fabric = fabric_model(fabric);
    return sweep->stage < STAGE_MEASURING ||
           arena_guard(sweep->arena, place_in_fabric, sweep, error);
}

static bool add_rank(void *context, gp_error *error)
{
    const struct call *call = context;
    gp_sweep *sweep = call->sweep;
    if (sweep->stage != STAGE_NEW || !call->first || !call->second || sweep->ranks.count == INT_MAX)
        return fail_usage(error, "a rank needs a node and a host, and comes before the first step");
    struct rank rank = {text_clean(sweep->arena, call->first),
                        .host = text_clean(sweep->arena, call->second)};
    VEC_PUSH(sweep->arena, sweep->ranks, rank);
    return true;
}

bool gp_sweep_add_rank(gp_sweep *sweep, const char *node, const char *host, gp_error *error)
{
    return arena_guard(sweep->arena, add_rank,
                       &(struct call){.sweep = sweep, .first = node, .second = host}, error);
}

const char *order_text(gp_sweep *sweep, json_t *order, bool has_settings)
{
    struct arena *scratch = arena_scratch(sweep->step_arena);
    if (has_settings)
        order = json_put(json_put(order, "release", json_string(GPUPATH_VERSION)), "settings",
                         json_choices(sweep->options.given));
    const char *text = arena_strdup(sweep->step_arena, json_line(scratch, order));
    arena_clear(scratch);
    return text;
}

const json_t *hear_rank(gp_sweep *sweep, struct arena *arena, size_t node, int rank)
{
    const char *text = sweep->ranks.at[rank].answer;
    const json_t *answer = json_from_line(arena, text);
    struct survey_node *silent = sweep->survey.nodes.at[node];
    if (json_is_object(answer))
        return answer;
    const char *when = sweep->step.rail ? arena_printf(arena, "in round %u", sweep->step.round + 1)
                                        : "while the nodes got ready";
    silent->is_away = true;
    silent->silence = text ? arena_printf(sweep->arena, "rank %d could not go on %s: %s", rank,
                                          when, text_clean_n(arena, text, 300))
                           : arena_printf(sweep->arena, "rank %d did not answer for %.0f s %s",
                                          rank, sweep->step.patience, when);
    return NULL;
}

static void clear_step(gp_sweep *sweep)
{
    for (size_t i = 0; i < sweep->ranks.count; i++)
        sweep->ranks.at[i].order = sweep->ranks.at[i].answer = NULL;
    arena_clear(sweep->step_arena);
    sweep->step = (gp_sweep_step){.patience = SETUP_TIMEOUTS * sweep->options.timeout};
    sweep->serial++;
}

static bool end_step(gp_sweep *sweep, gp_error *error)
{
    switch (sweep->stage) {
    case STAGE_NEW:
        return sweep_options_check(&sweep->options, error) && folder_open(sweep, error) &&
               roster_call(sweep, error);
    case STAGE_INTRODUCING:
        return hear_introductions(sweep, error);
    case STAGE_OPENING:
        return hear_openings(sweep, error) && place_in_fabric(sweep, error) &&
               folder_save_start(sweep, error);
    default:
        sweep->stage = hear_round(sweep) ? STAGE_MEASURING : STAGE_DONE;
        return true;
    }
}

static bool take_step(void *context, gp_error *error)
{
    gp_sweep *sweep = context;
    if (!end_step(sweep, error))
        return false;
    clear_step(sweep);
    sweep->survey.terms = sweep->options.terms;
    if (sweep->stage == STAGE_DONE)
        return true;
    if (sweep->stage == STAGE_NEW && sweep->options.transport != SWEEP_OVER_MPI) {
        sweep->stage = STAGE_INTRODUCING;
        order_introductions(sweep);
        return true;
    }
    if (sweep->stage == STAGE_NEW)
        lay_rails_of_ranks(sweep);
    if (sweep->stage < STAGE_OPENING) {
        sweep->stage = STAGE_OPENING;
        return order_openings(sweep, error);
    }
    bool is_first = sweep->stage == STAGE_OPENING;
    sweep->stage = order_round(sweep) ? STAGE_MEASURING : STAGE_DONE;
    if (is_first && sweep->stage == STAGE_DONE)
        survey_note(&sweep->survey,
                    arena_printf(sweep->step_arena,
                                 "nothing was measured now: this sweep, of %s, was finished",
                                 sweep->survey.time));
    return true;
}

bool gp_sweep_next(gp_sweep *sweep, const gp_sweep_step **step, gp_error *error)
{
    bool is_sound =
        sweep->stage == STAGE_DONE || arena_guard(sweep->arena, take_step, sweep, error);
    if (!is_sound && sweep->stage < STAGE_MEASURING)
        sweep->survey.rails.count = 0;
    if (!is_sound)
        sweep->stage = STAGE_DONE;
    *step = sweep->stage == STAGE_DONE ? NULL : &sweep->step;
    return is_sound;
}

const char *gp_sweep_order(const gp_sweep *sweep, size_t rank)
{
    return sweep->stage != STAGE_DONE && rank < sweep->ranks.count ? sweep->ranks.at[rank].order
                                                                   : NULL;
}

static bool keep_answer(void *context, gp_error *error)
{
    const struct call *call = context;
    gp_sweep *sweep = call->sweep;
    if (!gp_sweep_order(sweep, call->rank) || !call->first)
        return fail_usage(error, "rank %zu has no order, or that is no answer", call->rank);
    sweep->ranks.at[call->rank].answer = arena_strdup(sweep->step_arena, call->first);
    return true;
}

bool gp_sweep_answer(gp_sweep *sweep, size_t rank, const char *answer, gp_error *error)
{
    return arena_guard(sweep->arena, keep_answer,
                       &(struct call){.sweep = sweep, .first = answer, .rank = rank}, error);
}

const char *gp_sweep_folder(const gp_sweep *sweep)
{
    return sweep->folder;
}
