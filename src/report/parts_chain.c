/* Whether some parts fit together: the verdict and the rate first, then why. */
#include "model/verdict.h"
#include "report/json.h"
#include "report/machine_text.h"
#include "report/parts.h"

static const char *headline(struct page *page, const struct chain *chain)
{
    if (chain->verdict == GP_VERDICT_FAIL)
        return "these parts do not work together.";
    if (isnan(chain->gbps))
        return "the catalog cannot give a rate.";
    return FORMAT(page, "%s%s Gb/s, set by the %s. The link runs %s%s.",
                  chain->is_upper_bound ? "at most " : "", rate_text(page, chain->gbps, false),
                  chain->bottleneck, chain->is_upper_bound ? "at best " : "",
                  signal_text(page->arena, chain->signal));
}

const char *chain_text(struct arena *arena, const struct chain *chain, unsigned flags)
{
    struct page page = page_new(arena, flags);
    page_verdict(&page, chain->verdict, headline(&page, chain));
    if (chain->findings.count)
        page_blank_line(&page);
    FOR_EACH (finding, chain->findings) {
        bool is_note = finding.verdict == GP_VERDICT_PASS;
        page_paragraph(&page, is_note ? TINT_DIM : verdict_tint(finding.verdict),
                       FORMAT(&page, "%-8s%-17s", is_note ? "note" : verdict_name(finding.verdict),
                              finding.rule),
                       finding.message);
    }
    return page.out.text;
}

json_t *misfit_json(struct misfit misfit)
{
    return json_pack("{ss ss ss}", "rule", misfit.rule, "verdict", verdict_name(misfit.verdict),
                     "message", misfit.message);
}

const char *chain_json(struct arena *arena, const struct chain *chain)
{
    struct document document = document_new(arena);
    document_add(&document, "verdict", json_string(verdict_name(chain->verdict)));
    document_add(&document, "gbps", json_rate(chain->gbps));
    document_add(&document, "upper_bound",
                 isnan(chain->gbps) ? json_null() : json_boolean(chain->is_upper_bound));
    document_add(&document, "bottleneck", json_text(chain->bottleneck));
    document_add(&document, "mode", json_text(chain->signal ? chain->signal->name : NULL));
    document_add(&document, "wire_gbps", json_rate(chain->wire_gbps));
    document_open_array(&document, "findings");
    FOR_EACH (finding, chain->findings)
        document_add(&document, NULL, misfit_json(finding));
    document_close(&document);
    return document_finish(&document);
}
