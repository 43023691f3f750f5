#include "read/fabric/fabrics.h"

#include "base/bounds.h"
#include "base/text.h"
#include "read/prefix.h"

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

bool add_cable(struct fabric *fabric, struct cable cable, gp_error *error)
{
    return fabric_connect(fabric, cable, error) &&
           (fabric->cables.count <= MAX_CABLES ||
            fail_limit(error, ((struct place){fabric->file, cable.line}), MAX_CABLES, "cables"));
}

static const struct form *dump_form(const struct lines *lines)
{
    FOR_EACH (line, lines->text)
        for (size_t i = 0; i < COUNT_OF(dumps); i++)
            if (dumps[i].has_line(text_skip_blanks(line)))
                return &dumps[i];
    return NULL;
}

static bool opens_fabric(const char *line)
{
    line = text_skip_blanks(line);
    return is_discovery_line(line) || is_port_list_line(line) || is_link_info_heading(line) ||
           is_schedule_heading(line);
}

struct fabric *fabric_read(struct arena *arena, struct lines *lines, gp_error *error)
{
    static const struct form schedule = {"schedule", NULL, read_schedule};
    if (!lines_are_text(lines, "", error) || !unwrap_document(lines, opens_fabric, error))
        return NULL;
    struct fabric *fabric = NEW(arena, struct fabric);
    const struct form *form = dump_form(lines);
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
