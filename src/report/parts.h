/* The catalog, one part of it, and the check of a chain. */
#ifndef REPORT_PARTS_H
#define REPORT_PARTS_H

#include "fabric/chain.h"

#include <jansson.h>

const char *components_text(struct arena *arena, component_list parts, unsigned flags);
const char *components_json(struct arena *arena, component_list parts);

const char *component_text(struct arena *arena, const struct component *part, unsigned flags);
const char *component_json(struct arena *arena, const struct component *part);

const char *chain_text(struct arena *arena, const struct chain *chain, unsigned flags);
const char *chain_json(struct arena *arena, const struct chain *chain);

json_t *misfit_json(struct misfit misfit);

#endif
