/* The values in a description that refer to no other part. */
#ifndef READ_DESCRIPTION_VALUES_H
#define READ_DESCRIPTION_VALUES_H

#include "read/yaml/yaml_tree.h"

bool read_part_values(struct machine *machine, struct node *node, const struct yaml_value *fields,
                      gp_error *error);

/* A supplier's statement of support. The value may be NULL. */
bool read_statement(struct machine *machine, const struct yaml_value *statement, gp_error *error);

#endif
