/* Networks designed for a cluster. */
#include "api/handles.h"
#include "base/text.h"
#include "read/inputs.h"
#include "read/yaml/cluster.h"
#include "read/yaml/parts_file.h"
#include "report/designs.h"
#include "rules/check.h"

#include <gpupath/plan.h>

struct gp_designs {
    struct arena *arena;
    struct cluster_request request;
    design_list list;
};

struct call {
    struct arena *arena;
    const gp_input *cluster, *catalogs;
    size_t catalog_count;
    gp_designs *handle;
    const char *name;
};

static struct checked_server check_server(struct arena *arena, const struct machine *machine)
{
    const struct check *check = check_plainly(arena, machine);
    return (struct checked_server){&check->network, count_findings(check, GP_SEVERITY_ERROR) > 0};
}

static bool make_designs(void *context, gp_error *error)
{
    struct call *call = context;
    struct arena *arena = call->arena;
    gp_designs *handle = call->handle = NEW(arena, gp_designs);
    struct lines lines;
    handle->arena = arena;
    const struct catalog *catalog = catalog_read(arena, call->catalogs, call->catalog_count, error);
    return catalog && read_lines(arena, call->cluster, &lines, error) &&
           cluster_read(arena, &lines, catalog, &handle->request, error) &&
           designs_make(arena, &(struct design_givens){catalog, &handle->request, check_server},
                        &handle->list, error);
}

gp_designs *gp_designs_new(const gp_input *cluster, const gp_input *catalogs, size_t catalog_count,
                           gp_error *error)
{
    struct call call = {arena_new(), cluster, catalogs, .catalog_count = catalog_count};
    return make_handle(call.arena, make_designs, &call, error) ? call.handle : NULL;
}

void gp_designs_free(gp_designs *designs)
{
    if (designs)
        arena_free(designs->arena);
}

static bool choose(void *context, gp_error *error)
{
    struct call *call = context;
    design_list *list = &call->handle->list;
    string_list names = {0};
    FOR_EACH (design, *list) {
        if (text_equal(design->cluster->name, call->name)) {
            list->at[0] = design;
            list->count = 1;
            return true;
        }
        VEC_PUSH(call->arena, names, design->cluster->name);
    }
    return fail_usage(error, "no design is named '%s'; there are: %s", call->name,
                      string_list_join(call->arena, names, ", "));
}

bool gp_designs_choose(gp_designs *designs, const char *name, gp_error *error)
{
    return arena_guard(designs->arena, choose,
                       &(struct call){designs->arena, .handle = designs, name}, error);
}

const char *gp_designs_name(const gp_designs *designs, size_t index)
{
    return index < designs->list.count ? designs->list.at[index]->cluster->name : NULL;
}

gp_outcome gp_designs_outcome(const gp_designs *designs)
{
    FOR_EACH (design, designs->list)
        if (design->verdict == GP_VERDICT_FAIL)
            return GP_OUTCOME_FAILED;
    return GP_OUTCOME_OK;
}

static const char *write_designs(struct arena *arena, const struct rendering *rendering,
                                 gp_error *error)
{
    const design_list *list = rendering->subject;
    switch (rendering->format) {
    case GP_FORMAT_TEXT:
        return designs_text(arena, *list, rendering->flags);
    case GP_FORMAT_JSON:
        return designs_json(arena, *list);
    case GP_FORMAT_CSV:
        return design_csv(arena, list->at[0]);
    default:
        return refuse_format(error);
    }
}

char *gp_designs_render(const gp_designs *designs, gp_format format, unsigned flags,
                        gp_error *error)
{
    return render((struct rendering){&designs->list, format, flags, write_designs}, error);
}
