/* Compressed files and tar archives, read into memory. Nothing is ever written to disk. */
#ifndef READ_UNPACK_H
#define READ_UNPACK_H

#include "read/content/load.h"
#include "read/content/stream.h"

bool looks_packed(struct bytes start);
bool unpack(struct arena *arena, struct stream *stream, struct content *content, gp_error *error);

#endif
