#include "read/fabric/fabrics.h"

#include "base/text.h"
#include "read/prefix.h"

#include <string.h>

static const struct form {
    const char *name;
    bool (*has_line)(const char *line);
    bool (*read)(struct fabric *fabric, const struct lines *lines, gp_error *error);
} dumps[] = {{"ibnetdiscover", is_discovery_line, read_discovery},
             {"ibnetdiscover-ports", is_port_list_line, read_port_list},
             {"iblinkinfo", is_link_info_line, read_link_info}};

bool refuse_unless_cut(struct fabric *fabric, const struct lines *lines, size_t index,
                       gp_error *error)
{
    fabric->ends_midline = index + 1 == lines->text.count;
    return fabric->ends_midline ||
           fail_input(error, line_place(lines, index), "this line of %s output is malformed",
                      fabric->format);
}

static const struct form *dump_form(const struct lines *lines)
{
    FOR_EACH (line, lines->text)
        for (size_t i = 0; i < COUNT_OF(dumps); i++)
            if (dumps[i].has_line(text_skip_blanks(line)))
                return &dumps[i];
    return NULL;
}

/* A schedule's rows may well start alike, so the lines lose a prefix only if they are a dump. */
static const struct form *dump_form_behind_prefix(struct arena *arena, struct lines *lines)
{
    struct lines stripped = *lines;
    stripped.text = (string_list){0};
    FOR_EACH (line, lines->text)
        VEC_PUSH(arena, stripped.text, line);
    if (!lines->text.count || !strip_line_prefixes(&stripped, NULL) ||
        !memcmp(stripped.text.at, lines->text.at, lines->text.count * sizeof(const char *)))
        return NULL;
    const struct form *form = dump_form(&stripped);
    if (form)
        *lines = stripped;
    return form;
}

struct fabric *fabric_read(struct arena *arena, struct lines *lines, gp_error *error)
{
    static const struct form schedule = {"schedule", NULL, read_schedule};
    struct fabric *fabric = NEW(arena, struct fabric);
    const struct form *form = dump_form(lines), *behind_prefix = NULL;
    /* iblinkinfo is known by the middle of a line, so a prefix does not hide it. */
    if (!form || form->read == read_link_info)
        behind_prefix = dump_form_behind_prefix(arena, lines);
    form = behind_prefix ? behind_prefix : form;
    *fabric = (struct fabric){arena, arena_strdup(arena, lines->file),
                              (form ? form : &schedule)->name, .lists_both_ends = form};
    if (!(form ? form : &schedule)->read(fabric, lines, error))
        return NULL;
    if (!fabric->cables.count) {
        error_set(error, GP_ERROR_INPUT, (struct place){lines->file, 0},
                  form ? "there is no cable here: the dump is cut off, or every port is down"
                       : "this is not the output of ibnetdiscover or iblinkinfo, nor a schedule "
                         "with the columns from, port, to, port, rate");
        return NULL;
    }
    fabric_settle(fabric);
    return fabric;
}
