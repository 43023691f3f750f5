/* The forms that a fabric comes in. */
#ifndef READ_FABRICS_H
#define READ_FABRICS_H

#include "model/fabric.h"
#include "read/lines.h"

/* Of whichever form it is, settled. It keeps nothing of the lines. NULL on error. */
struct fabric *fabric_read(struct arena *arena, struct lines *lines, gp_error *error);

/* Each form has a test for one of its lines, and a reader. */
bool is_discovery_line(const char *line);
bool read_discovery(struct fabric *fabric, const struct lines *lines, gp_error *error);
bool is_port_list_line(const char *line);
bool read_port_list(struct fabric *fabric, const struct lines *lines, gp_error *error);
bool is_link_info_line(const char *line);
bool read_link_info(struct fabric *fabric, const struct lines *lines, gp_error *error);
bool is_link_info_heading(const char *line);
bool is_schedule_heading(const char *line);
bool read_schedule(struct fabric *fabric, const struct lines *lines, gp_error *error);

/* For a line that cannot be read: an error, unless it is the last and so was cut off. */
bool refuse_unless_cut(struct fabric *fabric, const struct lines *lines, size_t index,
                       gp_error *error);

/* Connects it, unless there are too many. */
bool add_cable(struct fabric *fabric, struct cable cable, gp_error *error);

#endif
