/* Proposals against a requirement. */
#include "api/handles.h"
#include "read/inputs.h"
#include "read/yaml/need.h"
#include "report/decisions.h"

#include <gpupath/decide.h>

struct gp_comparison {
    struct arena *arena;
    struct comparison comparison;
};

struct call {
    struct arena *arena;
    gp_comparison *handle;
    const gp_input *need;
    const gp_machine *machine;
};

static bool make_comparison(void *context, gp_error *error)
{
    struct call *call = context;
    struct lines lines;
    gp_comparison *handle = call->handle = NEW(call->arena, gp_comparison);
    handle->arena = call->arena;
    return read_lines(call->arena, call->need, &lines, error) &&
           need_read(call->arena, &lines, &handle->comparison.need, error);
}

gp_comparison *gp_comparison_new(const gp_input *need, gp_error *error)
{
    struct call call = {arena_new(), .need = need};
    return make_handle(call.arena, make_comparison, &call, error) ? call.handle : NULL;
}

void gp_comparison_free(gp_comparison *comparison)
{
    if (comparison)
        arena_free(comparison->arena);
}

static bool add_proposal(void *context, gp_error *error)
{
    (void)error;
    struct call *call = context;
    struct comparison *comparison = &call->handle->comparison;
    VEC_PUSH(call->arena, comparison->proposals,
             proposal_judge(call->arena, &comparison->need, call->machine->model));
    return true;
}

bool gp_comparison_add(gp_comparison *comparison, const gp_machine *proposal, gp_error *error)
{
    return arena_guard(comparison->arena, add_proposal,
                       &(struct call){comparison->arena, comparison, .machine = proposal}, error);
}

gp_outcome gp_comparison_verdict(const gp_comparison *comparison, size_t proposal)
{
    return proposal < comparison->comparison.proposals.count
               ? comparison->comparison.proposals.at[proposal]->verdict
               : GP_OUTCOME_INCOMPLETE;
}

const char *gp_comparison_question(const gp_comparison *comparison, size_t proposal, size_t index)
{
    if (proposal >= comparison->comparison.proposals.count)
        return NULL;
    string_list questions = comparison->comparison.proposals.at[proposal]->questions;
    return index < questions.count ? questions.at[index] : NULL;
}

gp_outcome gp_comparison_outcome(const gp_comparison *comparison)
{
    gp_outcome outcome =
        comparison->comparison.proposals.count ? GP_OUTCOME_FAILED : GP_OUTCOME_INCOMPLETE;
    FOR_EACH (proposal, comparison->comparison.proposals)
        if (outcome != GP_OUTCOME_OK && proposal->verdict != GP_OUTCOME_FAILED)
            outcome = proposal->verdict;
    return outcome;
}

static const char *write_comparison(struct arena *arena, const struct rendering *rendering,
                                    gp_error *error)
{
    switch (rendering->format) {
    case GP_FORMAT_TEXT:
        return comparison_text(arena, rendering->subject, rendering->flags);
    case GP_FORMAT_JSON:
        return comparison_json(arena, rendering->subject);
    case GP_FORMAT_MARKDOWN:
        return comparison_markdown(arena, rendering->subject);
    default:
        return refuse_format(error);
    }
}

char *gp_comparison_render(const gp_comparison *comparison, gp_format format, unsigned flags,
                           gp_error *error)
{
    return render((struct rendering){&comparison->comparison, format, flags, write_comparison},
                  error);
}
