/* Proving the live machine. */
#include "api/handles.h"
#include "api/locator.h"
#include "api/prover.h"
#include "base/text.h"
#include "host/clock.h"
#include "host/save.h"
#include "report/proofs.h"

#include <gpupath/prove.h>
#include <string.h>
#include <time.h>

#define USUAL_SECONDS 0.4

struct gp_proof {
    struct arena *arena, *work, *results;
    const struct check *check;
    struct prover_options options;
    const struct proof *result;
};

#define FIELD(name) offsetof(struct prover_options, name)

static const struct setting settings[] = {
    {"storage", SETTING_TEXTS, .offset = FIELD(folders)},
    {"file-size", SETTING_BYTES, FIELD(file_bytes), .least = 8 << 20, .most = 0x1p50},
    {"peer", SETTING_NAME, .offset = FIELD(peer)},
    {"launch", SETTING_TEXT, .offset = FIELD(launch)},
    {"launch-program", SETTING_TEXT, .offset = FIELD(launch_program)},
    {"launch-guess", SETTING_TEXT, .offset = FIELD(launch_guess)},
    {"min", SETTING_COUNT, FIELD(percent), .least = 1, .most = 100},
    {"time", SETTING_SECONDS, FIELD(seconds), .least = 0.01, .most = 600},
    {"tclass", SETTING_COUNT, FIELD(traffic_class), .most = 255},
    {"force", SETTING_FLAG, .offset = FIELD(is_forced)},
    {0},
};

struct call {
    struct arena *arena;
    gp_proof *proof;
    const struct check *check;
    const char *name, *value;
};

static bool make(void *context, gp_error *error)
{
    struct call *call = context;
    if (!call->check || !call->check->machine->is_live)
        return fail_usage(error, "a proof needs a check that has run on the live machine");
    gp_proof *proof = call->proof = NEW(call->arena, gp_proof);
    *proof =
        (gp_proof){call->arena, arena_scratch(call->arena), arena_scratch(call->arena), call->check,
                   .options = {.percent = USUAL_PASS_PERCENT, .seconds = USUAL_SECONDS}};
    return site_init(call->arena, &proof->options.site,
                     locator_new(call->arena, call->check->machine), error);
}

gp_proof *gp_proof_new(const gp_check *check, gp_error *error)
{
    struct call call = {arena_new(), .check = check_result(check)};
    return make_handle(call.arena, make, &call, error) ? call.proof : NULL;
}

void gp_proof_free(gp_proof *proof)
{
    if (proof)
        arena_free(proof->arena);
}

static bool set(void *context, gp_error *error)
{
    struct call *call = context;
    struct prover_options *options = &call->proof->options;
    const struct setting_group groups[] = {
        {settings, options}, {site_settings, &options->site}, {0}};
    if (text_equal(call->name, "memory") || text_equal(call->name, "nic"))
        return fail_usage(error, "a proof takes its memory and NICs from the check's pairs");
    return settings_apply(call->arena, groups, call->name, call->value, error);
}

bool gp_proof_set(gp_proof *proof, const char *name, const char *value, gp_error *error)
{
    return arena_guard(proof->arena, set, &(struct call){proof->arena, proof, NULL, name, value},
                       error);
}

void gp_proof_watch(gp_proof *proof,
                    void (*watch)(void *context, size_t step, size_t steps, const char *title),
                    void *context)
{
    proof->options.watch = watch;
    proof->options.watch_context = context;
}

static bool run(void *context, gp_error *error)
{
    gp_proof *handle = context;
    struct proof *proof = NEW(handle->results, struct proof);
    struct prover *prover = NEW(handle->work, struct prover);
    *proof = (struct proof){handle->results, handle->check, (double)handle->options.percent / 100,
                            .time = time_now(handle->results)};
    *prover = (struct prover){handle->work, proof, &handle->options, .site = handle->options.site};
    if (!prover_set_up(prover, error) || !prover_run(prover, error))
        return false;
    proof_judge(proof);
    handle->result = proof;
    return true;
}

bool gp_proof_run(gp_proof *proof, gp_error *error)
{
    gp_error ignored;
    proof->result = NULL;
    arena_clear(proof->results);
    bool has_run = arena_guard(proof->arena, run, proof, error ? error : &ignored);
    arena_clear(proof->work);
    return has_run;
}

void gp_proof_stop(gp_proof *proof)
{
    flag_raise(proof->options.site.stop);
}

gp_outcome gp_proof_outcome(const gp_proof *proof)
{
    if (!proof->result)
        return GP_OUTCOME_INCOMPLETE;
    if (proof_verdict(proof->result) == GP_VERDICT_FAIL)
        return GP_OUTCOME_FAILED;
    bool is_required = proof->check->options.required >> GP_EVIDENCE_OPERATION & 1;
    return is_required && !proof_covers_every_gpu(proof->result) ? GP_OUTCOME_INCOMPLETE
                                                                 : GP_OUTCOME_OK;
}

gp_verdict gp_proof_verdict(const gp_proof *proof, const gp_pair *pair)
{
    return proof->result ? proof_pair_verdict(proof->result, (const struct pair *)pair)
                         : GP_VERDICT_UNKNOWN;
}

static const char *write_proof(struct arena *arena, const struct rendering *rendering,
                               gp_error *error)
{
    if (!rendering->subject) {
        error_set(error, GP_ERROR_USAGE, NOWHERE, "the proof has not been run");
        return NULL;
    }
    if (rendering->format == GP_FORMAT_JSON)
        return proof_json(arena, rendering->subject);
    return rendering->format == GP_FORMAT_TEXT
               ? proof_text(arena, rendering->subject, rendering->flags)
               : refuse_format(error);
}

char *gp_proof_render(const gp_proof *proof, gp_format format, unsigned flags, gp_error *error)
{
    return render((struct rendering){proof->result, format, flags, write_proof}, error);
}

static bool save(void *context, gp_error *error)
{
    const struct call *call = context;
    return save_file(call->arena, call->name, (struct bytes){call->value, strlen(call->value)},
                     error);
}

bool gp_proof_save(const gp_proof *proof, const char *path, gp_error *error)
{
    if (proof->result && proof->result->is_partial)
        return fail(error, GP_ERROR_USAGE, (struct place){path, 0},
                    "not written, since the proof was interrupted");
    char *text = gp_proof_render(proof, GP_FORMAT_JSON, 0, error);
    struct call call = {text ? arena_new() : NULL, .name = path, text};
    bool is_saved = text && arena_guard(call.arena, save, &call, error);
    arena_free(call.arena);
    free(text);
    return is_saved;
}
