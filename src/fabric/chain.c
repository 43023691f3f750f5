/* Checking a slot, an adapter, a cable and a switch together: the parts, the steps, the verdict. */
#include "fabric/chain_steps.h"

#include "base/text.h"

void fitting_add(struct fitting *fitting, gp_verdict verdict, const char *rule, const char *format,
                 ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct misfit misfit = {rule, arena_vprintf(fitting->arena, format, arguments), verdict};
    va_end(arguments);
    VEC_PUSH(fitting->arena, fitting->chain.findings, misfit);
}

void fitting_lacks(struct fitting *fitting, const struct component *part, const char *key)
{
    fitting_add(fitting, GP_VERDICT_UNKNOWN, "unknown-figure",
                "The catalog gives no '%s' for %s. Name an exact part number, or describe the part "
                "in a file for --catalog.",
                key, part->name);
}

static const struct component *find_part(struct fitting *fitting, const char *name,
                                         enum component_kind kind)
{
    const struct component *part = catalog_component(fitting->catalog, name);
    if (!name || (part && part->kind == kind))
        return part;
    fitting->lacks_rate = true;
    if (part) {
        fitting_add(fitting, GP_VERDICT_FAIL, "wrong-kind", "%s is %s %s, and stands for the %s.",
                    part->name, part->kind == COMPONENT_ADAPTER ? "an" : "a",
                    component_kind_name(part->kind), component_kind_name(kind));
        return NULL;
    }
    name = text_clean(fitting->arena, name);
    const char *near = catalog_near_matches(fitting->arena, fitting->catalog, name);
    fitting_add(fitting, GP_VERDICT_UNKNOWN, "unknown-part", "The catalog has no %s '%s'%s",
                component_kind_name(kind), name,
                *near ? near : ". Describe it in a file for --catalog.");
    return NULL;
}

static void check_qualification(struct fitting *fitting, const struct component *part)
{
    const char *server = fitting->request->server;
    if (!server)
        fitting_add(fitting, GP_VERDICT_PASS, "qualification",
                    "%s is qualified only for %s servers.", part->name, part->qualified);
    else if (!text_has_word(server, part->qualified))
        fitting_add(fitting, GP_VERDICT_WARN, "qualification",
                    "%s is qualified only for %s servers, and '%s' does not name one. It may work "
                    "there, without its vendor's support.",
                    part->name, part->qualified, text_clean(fitting->arena, server));
}

static void add_remarks(struct fitting *fitting)
{
    const struct component *parts[] = {fitting->adapter, fitting->cable, fitting->network_switch};
    string_list doubted = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i])
            continue;
        if (parts[i]->qualified)
            check_qualification(fitting, parts[i]);
        if (parts[i]->note)
            fitting_add(fitting, GP_VERDICT_PASS, "remark", "%s: %s", parts[i]->name,
                        parts[i]->note);
        FOR_EACH (citation, parts[i]->sources)
            if (text_has_word(citation.source, "unconfirmed"))
                string_list_add_once(fitting->arena, &doubted, parts[i]->name);
    }
    if (doubted.count)
        fitting_add(fitting, GP_VERDICT_PASS, "unconfirmed",
                    "Some figures of %s are unconfirmed; 'gpupath parts show PART' says which.",
                    string_list_join(fitting->arena, doubted, ", "));
}

/* Orders the findings worst first, and takes the verdict from the first. */
static void conclude(struct fitting *fitting)
{
    static const gp_verdict order[] = {GP_VERDICT_FAIL, GP_VERDICT_UNKNOWN, GP_VERDICT_WARN,
                                       GP_VERDICT_PASS};
    struct chain *chain = &fitting->chain, sorted = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        FOR_EACH (finding, chain->findings)
            if (finding.verdict == order[i])
                VEC_PUSH(fitting->arena, sorted.findings, finding);
    chain->findings = sorted.findings;
    chain->verdict = sorted.findings.count ? sorted.findings.at[0].verdict : GP_VERDICT_PASS;
    chain->is_upper_bound |= chain->verdict == GP_VERDICT_UNKNOWN;
    if (chain->verdict == GP_VERDICT_FAIL || fitting->lacks_rate)
        *chain = (struct chain){chain->verdict, NAN, NAN, .findings = chain->findings};
}

struct chain chain_check(struct arena *arena, const struct catalog *catalog,
                         const struct chain_request *request)
{
    struct fitting fitting = {arena, catalog, request, .chain = {.gbps = NAN, .wire_gbps = NAN}};
    fitting.adapter =
        find_part(&fitting, request->adapter ? request->adapter : "", COMPONENT_ADAPTER);
    fitting.cable = find_part(&fitting, request->cable, COMPONENT_CABLE);
    fitting.network_switch = find_part(&fitting, request->network_switch, COMPONENT_SWITCH);
    fitting.chain.is_upper_bound =
        !mode_known(request->slot) || !request->cable || !request->network_switch;
    fit_link(&fitting);
    fit_cable(&fitting);
    fit_slot(&fitting);
    add_remarks(&fitting);
    conclude(&fitting);
    return fitting.chain;
}
