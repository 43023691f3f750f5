/* The catalog of parts, and whether some of them fit together. */
#include "report/parts.h"
#include "api/handles.h"
#include "base/text.h"
#include "read/yaml/parts_file.h"

#include <gpupath/parts.h>

struct gp_catalog {
    struct arena *arena;
    const struct catalog *catalog;
};

struct gp_fit {
    struct arena *arena;
    const struct catalog *catalog;
    struct chain_request request;
    struct chain chain;
};

struct call {
    struct arena *arena;
    void *handle;
    const gp_input *files;
    size_t count;
    const struct catalog *catalog;
    gp_fit_term term;
    const char *text;
};

static bool make_catalog(void *context, gp_error *error)
{
    struct call *call = context;
    gp_catalog *handle = call->handle = NEW(call->arena, gp_catalog);
    *handle = (gp_catalog){call->arena, catalog_read(call->arena, call->files, call->count, error)};
    return handle->catalog != NULL;
}

gp_catalog *gp_catalog_new(const gp_input *files, size_t count, gp_error *error)
{
    struct call call = {arena_new(), .files = files, count};
    return make_handle(call.arena, make_catalog, &call, error) ? call.handle : NULL;
}

void gp_catalog_free(gp_catalog *catalog)
{
    if (catalog)
        arena_free(catalog->arena);
}

static const char *write_catalog(struct arena *arena, const struct rendering *rendering,
                                 gp_error *error)
{
    const struct call *call = rendering->subject;
    bool is_json = rendering->format == GP_FORMAT_JSON;
    if (!is_json && rendering->format != GP_FORMAT_TEXT)
        return refuse_format(error);
    if (!call->text) {
        component_list parts = catalog_components(arena, call->catalog);
        return is_json ? components_json(arena, parts)
                       : components_text(arena, parts, rendering->flags);
    }
    const char *name = text_clean(arena, call->text);
    const struct component *part = catalog_component(call->catalog, name);
    if (part)
        return is_json ? component_json(arena, part)
                       : component_text(arena, part, rendering->flags);
    error_set(error, GP_ERROR_USAGE, NOWHERE, "unknown part '%s'%s", name,
              catalog_near_matches(arena, call->catalog, name));
    return NULL;
}

char *gp_catalog_render(const gp_catalog *catalog, const char *part, gp_format format,
                        unsigned flags, gp_error *error)
{
    struct call call = {.catalog = catalog->catalog, .text = part};
    return render((struct rendering){&call, format, flags, write_catalog}, error);
}

static bool make_fit(void *context, gp_error *error)
{
    struct call *call = context;
    if (!call->text)
        return fail_usage(error, "name an adapter");
    gp_fit *handle = call->handle = NEW(call->arena, gp_fit);
    *handle = (gp_fit){call->arena,
                       call->catalog,
                       {UNKNOWN_MODE, .adapter = text_clean(call->arena, call->text)},
                       {.gbps = NAN, .wire_gbps = NAN}};
    return true;
}

gp_fit *gp_fit_new(const gp_catalog *catalog, const char *adapter, gp_error *error)
{
    struct call call = {arena_new(), .catalog = catalog->catalog, .text = adapter};
    return make_handle(call.arena, make_fit, &call, error) ? call.handle : NULL;
}

void gp_fit_free(gp_fit *fit)
{
    if (fit)
        arena_free(fit->arena);
}

static bool state_slot(struct chain_request *request, const char *text, gp_error *error)
{
    struct link_mode slot = UNKNOWN_MODE;
    if (!parse_mode(text, &slot) || !mode_known(slot))
        return fail_usage(error, "a slot is a generation and a width, such as gen4x16, not '%s'",
                          text);
    request->slot = slot;
    return true;
}

static bool state_metres(struct chain_request *request, const char *text, gp_error *error)
{
    const char *at = text;
    double metres;
    if (!scan_decimal(&at, &metres) || metres <= 0 || (*at && !text_equal(at, "m")))
        return fail_usage(error, "a length is in metres, such as 2.5, not '%s'", text);
    request->metres = metres;
    return true;
}

static bool state_network(struct chain_request *request, const char *text, gp_error *error)
{
    int layer = layer_named(text);
    if (!known(layer))
        return fail_usage(error, "a network is infiniband or ethernet, not '%s'", text);
    request->layers = 1U << layer;
    return true;
}

static bool state_term(void *context, gp_error *error)
{
    struct call *call = context;
    struct chain_request *request = &((gp_fit *)call->handle)->request;
    const char *text = text_clean(call->arena, call->text);
    switch (call->term) {
    case GP_FIT_SLOT:
        return state_slot(request, text, error);
    case GP_FIT_METRES:
        return state_metres(request, text, error);
    case GP_FIT_NETWORK:
        return state_network(request, text, error);
    case GP_FIT_CABLE:
        request->cable = text;
        return true;
    case GP_FIT_SWITCH:
        request->network_switch = text;
        return true;
    case GP_FIT_SERVER:
        request->server = text;
        return true;
    }
    return fail_usage(error, "unknown term %d", (int)call->term);
}

bool gp_fit_state(gp_fit *fit, gp_fit_term term, const char *value, gp_error *error)
{
    return !value || arena_guard(fit->arena, state_term,
                                 &(struct call){fit->arena, fit, .term = term, value}, error);
}

static bool run_fit(void *context, gp_error *error)
{
    gp_fit *fit = context;
    struct chain chain = chain_check(fit->arena, fit->catalog, &fit->request);
    FOR_EACH (finding, chain.findings)
        if (text_equal(finding.rule, "wrong-kind"))
            return fail_usage(error, "%s The order is adapter, cable, switch, with - for no cable.",
                              finding.message);
    fit->chain = chain;
    return true;
}

bool gp_fit_run(gp_fit *fit, gp_error *error)
{
    return arena_guard(fit->arena, run_fit, fit, error);
}

gp_verdict gp_fit_verdict(const gp_fit *fit)
{
    return fit->chain.verdict;
}

double gp_fit_gbps(const gp_fit *fit)
{
    return fit->chain.gbps;
}

static const char *write_fit(struct arena *arena, const struct rendering *rendering,
                             gp_error *error)
{
    if (rendering->format == GP_FORMAT_JSON)
        return chain_json(arena, rendering->subject);
    return rendering->format == GP_FORMAT_TEXT
               ? chain_text(arena, rendering->subject, rendering->flags)
               : refuse_format(error);
}

char *gp_fit_render(const gp_fit *fit, gp_format format, unsigned flags, gp_error *error)
{
    return render((struct rendering){&fit->chain, format, flags, write_fit}, error);
}
