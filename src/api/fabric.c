/* Auditing a fabric. */
#include "api/handles.h"
#include "read/fabric/fabrics.h"
#include "read/inputs.h"
#include "report/fabrics.h"
#include "rules/check.h"

#include <gpupath/fabric.h>

struct gp_fabric {
    struct audit audit;
};

struct call {
    struct arena *arena;
    gp_fabric *handle;
    const gp_input *input;
    const char *from, *to;
    const gp_machine *server;
};

static struct fabric *read_input(const struct call *call, gp_error *error)
{
    struct arena *text = arena_scratch(call->arena);
    struct lines lines;
    struct fabric *fabric = read_lines(text, call->input, &lines, error)
                                ? fabric_read(call->arena, &lines, error)
                                : NULL;
    arena_clear(text);
    return fabric;
}

static bool make(void *context, gp_error *error)
{
    struct call *call = context;
    call->handle = NEW(call->arena, gp_fabric);
    call->handle->audit = (struct audit){call->arena, .fabric = read_input(call, error)};
    if (call->handle->audit.fabric)
        audit_run(&call->handle->audit);
    return call->handle->audit.fabric;
}

gp_fabric *gp_fabric_read(const gp_input *input, gp_error *error)
{
    struct call call = {arena_new(), .input = input};
    return make_handle(call.arena, make, &call, error) ? call.handle : NULL;
}

const struct fabric *fabric_model(const gp_fabric *fabric)
{
    return fabric->audit.fabric;
}

void gp_fabric_free(gp_fabric *fabric)
{
    if (fabric)
        arena_free(fabric->audit.arena);
}

static bool expect(void *context, gp_error *error)
{
    const struct call *call = context;
    struct fabric *schedule = read_input(call, error);
    if (schedule && schedule->lists_both_ends)
        return fail_input(error, ((struct place){schedule->file, 0}),
                          "this is a dump; what is expected must be a schedule, with the columns "
                          "from, port, to, port, rate");
    if (schedule)
        audit_against(&call->handle->audit, schedule);
    return schedule;
}

bool gp_fabric_expect(gp_fabric *fabric, const gp_input *schedule, gp_error *error)
{
    return arena_guard(fabric->audit.arena, expect,
                       &(struct call){fabric->audit.arena, fabric, .input = schedule}, error);
}

static bool take_span(void *context, gp_error *error)
{
    const struct call *call = context;
    struct audit *audit = &call->handle->audit;
    if (!call->from || !call->to)
        return fail_usage(error, "two hosts must be given");
    const struct span *span = span_between(call->arena, audit->fabric, call->from, call->to, error);
    if (!span)
        return false;
    audit->span = span;
    audit_gpu_ceilings(audit);
    return true;
}

bool gp_fabric_between(gp_fabric *fabric, const char *from, const char *to, gp_error *error)
{
    return arena_guard(fabric->audit.arena, take_span,
                       &(struct call){fabric->audit.arena, fabric, .from = from, .to = to}, error);
}

static bool take_server(void *context, gp_error *error)
{
    const struct call *call = context;
    struct audit *audit = &call->handle->audit;
    if (!call->server)
        return fail_usage(error, "a server must be given");
    const struct machine *machine = call->server->model;
    if (!machine->gpus.count || !machine->nics.count)
        return fail_input(error, ((struct place){machine->sources.at[0].file, 0}),
                          "this server has no %s", machine->gpus.count ? "NIC" : "GPU");
    audit->server = &check_plainly(call->arena, machine)->network;
    audit_gpu_ceilings(audit);
    return true;
}

bool gp_fabric_server(gp_fabric *fabric, const gp_machine *server, gp_error *error)
{
    return arena_guard(fabric->audit.arena, take_server,
                       &(struct call){fabric->audit.arena, fabric, .server = server}, error);
}

gp_outcome gp_fabric_outcome(const gp_fabric *fabric)
{
    return audit_outcome(&fabric->audit);
}

static const char *write_fabric(struct arena *arena, const struct rendering *rendering,
                                gp_error *error)
{
    switch (rendering->format) {
    case GP_FORMAT_TEXT:
        return fabric_text(arena, rendering->subject, rendering->flags);
    case GP_FORMAT_JSON:
        return fabric_json(arena, rendering->subject);
    case GP_FORMAT_SVG:
        return fabric_svg(arena, rendering->subject);
    default:
        return refuse_format(error);
    }
}

char *gp_fabric_render(const gp_fabric *fabric, gp_format format, unsigned flags, gp_error *error)
{
    return render((struct rendering){&fabric->audit, format, flags, write_fabric}, error);
}
