#include "targets.h"

#include "base/strbuf.h"

#include <stdio.h>
#include <string.h>

#define BLOCK 512

struct tar_header {
    char name[100], mode_and_owner[24], size[12], time[12], checksum[8], type, link[100], magic[8];
    char rest[247];
};

static void append_member(struct strbuf *tar, char type, struct bytes content)
{
    static const char padding[BLOCK];
    struct tar_header header = {"-", .checksum = "        ", type, .magic = "ustar  "};
    unsigned sum = 0;
    snprintf(header.size, sizeof header.size, "%011o", (unsigned)content.size);
    if (type == '2')
        header.link[0] = '-';
    for (size_t i = 0; i < offsetof(struct tar_header, rest); i++)
        sum += ((const unsigned char *)&header)[i];
    snprintf(header.checksum, sizeof header.checksum, "%06o", sum & 0777777);
    strbuf_append(tar, (const char *)&header, BLOCK);
    strbuf_append(tar, content.at, content.size);
    strbuf_append(tar, padding, -content.size % BLOCK);
}

struct bytes tar_if_listing(struct arena *arena, struct bytes listing)
{
    static const char end[2 * BLOCK];
    if (listing.size < 2 || memcmp(listing.at, "@@", 2) != 0)
        return listing;
    struct strbuf tar = strbuf_new(arena);
    take_until(arena, &listing, "@@");
    while (listing.size) {
        struct bytes content = take_until(arena, &listing, "\n@@");
        struct bytes link = take_until(arena, &content, "\n");
        /* GNU's members for a name and a target of any length. */
        append_member(&tar, 'L', take_until(arena, &link, " -> "));
        if (link.size)
            append_member(&tar, 'K', link);
        append_member(&tar, link.size ? '2' : '0', link.size ? (struct bytes){"", 0} : content);
    }
    strbuf_append(&tar, end, sizeof end);
    return (struct bytes){tar.text, tar.length};
}
