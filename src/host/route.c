#include "host/route.h"

#include "base/text.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

struct message {
    struct nlmsghdr header;
    struct rtmsg route;
    char attributes[1024];
};

static void add_address(struct message *message, unsigned short type, const union address *address)
{
    bool is_v4 = address->any.sa_family == AF_INET;
    size_t size = is_v4 ? sizeof address->v4.sin_addr : sizeof address->v6.sin6_addr;
    struct rtattr head = {(unsigned short)RTA_LENGTH(size), type};
    char *at = (char *)message + message->header.nlmsg_len;
    memcpy(at, &head, sizeof head);
    memcpy(at + sizeof head, is_v4 ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr,
           size);
    message->header.nlmsg_len += head.rta_len;
}

static unsigned interface_in(const struct message *answer, size_t size)
{
    struct rtattr head;
    unsigned index = 0;
    for (size_t at = offsetof(struct message, attributes); at + RTA_LENGTH(sizeof index) <= size;
         at += RTA_ALIGN(head.rta_len)) {
        memcpy(&head, (const char *)answer + at, sizeof head);
        if (head.rta_len < sizeof head)
            break;
        if (head.rta_type == RTA_OIF)
            memcpy(&index, (const char *)answer + at + sizeof head, sizeof index);
    }
    return index;
}

static unsigned interface_index(const union address *from, const union address *to)
{
    unsigned char bits = to->any.sa_family == AF_INET ? 32 : 128;
    struct message message = {
        {offsetof(struct message, attributes), RTM_GETROUTE, .nlmsg_flags = NLM_F_REQUEST},
        .route = {(unsigned char)to->any.sa_family, bits, .rtm_src_len = bits}};
    if (bits == 128 && to->v6.sin6_scope_id)
        return to->v6.sin6_scope_id;
    add_address(&message, RTA_DST, to);
    add_address(&message, RTA_SRC, from);
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (kernel < 0)
        return 0;
    ssize_t size = send(kernel, &message, message.header.nlmsg_len, 0) < 0
                       ? -1
                       : recv(kernel, &message, sizeof message, MSG_DONTWAIT);
    close(kernel);
    return size > 0 && message.header.nlmsg_type == RTM_NEWROUTE
               ? interface_in(&message, (size_t)size)
               : 0;
}

const char *route_interface(struct arena *arena, const union address *from, const union address *to)
{
    char name[IF_NAMESIZE];
    return if_indextoname(interface_index(from, to), name) ? text_clean(arena, name) : NULL;
}
