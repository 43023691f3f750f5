/* Bytes from a descriptor or from memory, whose start can be looked at before they are read. */
#ifndef READ_STREAM_H
#define READ_STREAM_H

#include "host/fs.h"

#include <sys/types.h>

#define STREAM_CHUNK 65536

struct stream {
    const char *name;
    int descriptor;       /* -1 when all is in `pending` */
    struct bytes pending; /* read, but not yet handed out */
    char *buffer;         /* STREAM_CHUNK bytes */
};

/* Fills `pending` with the next chunk, if it is empty. False with errno on a read error. */
bool stream_fill(struct stream *stream);

/* Hands out the next bytes; 0 at the end, -1 with errno on a read error. */
ssize_t stream_next(struct stream *stream, const void **bytes);

/* Text that grows in place, up to the limit on what an input may hold. */
struct growing_text {
    char *text;
    size_t size, room;
};

struct growing_text *growing_text_new(struct arena *arena);
bool growing_text_add(struct arena *arena, struct growing_text *text, struct bytes more,
                      const char *name, gp_error *error);

bool fail_too_large(gp_error *error, const char *name);

#endif
