/* What a reader of one text format provides. The table of them is in paste.c. */
#ifndef READ_FORMAT_H
#define READ_FORMAT_H

#include "base/bounds.h"
#include "model/machine.h"
#include "read/lines.h"

/* A run of lines with no fence, prompt or other format in it. */
struct section {
    const struct lines *lines;
    size_t floor; /* the first line since the last fence, prompt or section */
    size_t next;  /* the line to read; a reader leaves it at the first that it did not take */
    size_t end;
    bool declined; /* set by a reader that finds the lines are not its format after all */
};

struct format {
    const char *name;
    bool (*starts)(const char *line);
    /* Fills an empty machine, and takes at least one line. */
    bool (*read)(struct machine *machine, struct section *section, gp_error *error);
};

extern const struct format lspci_format, lspci_tree_format, hwloc_format, nccl_format,
    description_format, matrix_format, smi_query_format, smi_xml_format, ibstat_format,
    ibstatus_format, devinfo_format, ibdev2netdev_format, ibdev2netdev_verbose_format, lsmod_format;

static inline const char *section_line(const struct section *section)
{
    return section->lines->text.at[section->next];
}

static inline struct place section_place(const struct section *section)
{
    return line_place(section->lines, section->next);
}

/* For a reader to ask as it goes, so that it never holds many more than the limit. */
static inline bool check_function_count(const struct machine *machine, gp_error *error)
{
    return machine->function_count <= MAX_FUNCTIONS ||
           fail_limit(error, machine->nodes.at[machine->nodes.count - 1]->place, MAX_FUNCTIONS,
                      "PCI functions");
}

/* Whether the current line is the input's last and lacks its newline. */
static inline bool section_line_may_be_cut(const struct section *section)
{
    return section->lines->ends_midline && section->next + 1 == section->lines->text.count;
}

#endif
