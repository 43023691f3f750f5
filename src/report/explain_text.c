/* The list of rules, and one rule's page. */
#include "report/page.h"
#include "report/report.h"

static void write_index(struct page *page)
{
    struct table table = {.alignment = "lll"};
    table_heading(page, &table, "Rule|Evidence|Fires when");
    const struct rule *rule;
    for (size_t i = 0; (rule = rule_at(i)); i++) {
        table_cell(page, &table, TINT_NONE, rule->name);
        table_cell(page, &table, TINT_NONE, evidence_name(rule->evidence));
        table_cell(page, &table, TINT_NONE, rule->summary);
    }
    page_table(page, &table);
}

static void write_section(struct page *page, const char *title, const char *text)
{
    page_blank_line(page);
    page_paragraph(page, TINT_BOLD, title, "");
    page_paragraph(page, TINT_NONE, "  ", text);
}

const char *explain_text(struct arena *arena, const struct rule *rule, unsigned flags)
{
    struct page page = page_new(arena, flags);
    if (!rule) {
        write_index(&page);
        return page.out.text;
    }
    page_paragraph(&page, TINT_BOLD, FORMAT(&page, "%s: ", rule->name),
                   FORMAT(&page, "%s (%s)", rule->summary, evidence_name(rule->evidence)));
    write_section(&page, "What it means", rule->meaning);
    write_section(&page, "How to confirm it", rule->confirm);
    write_section(&page, "How to fix it", rule->remedy);
    if (rule->cost)
        write_section(&page, "What the fix costs", FORMAT(&page, "The catch: %s.", rule->cost));
    return page.out.text;
}
