/* The few facts of a live function that move under load, read again quickly. */
#ifndef READ_VITALS_H
#define READ_VITALS_H

#include "host/fs.h"
#include "model/node.h"

struct vitals vitals_read(struct fs *root, const struct node *node);

#endif
