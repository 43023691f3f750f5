#include "mpi/roll.h"

#include "mpi/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROOM_FOR_A_RANK 24

/* The host, a newline and its network, until the nodes are named. */
static void hear_name(void *context, int rank, struct answer answer)
{
    struct member *member = &((struct roll *)context)->members[rank];
    *member = (struct member){world_allocate(answer.size + 1, 1), .rank = rank};
    memcpy(member->host, answer.bytes, answer.size);
}

static int by_rank(const void *left, const void *right)
{
    return ((const struct member *)left)->rank - ((const struct member *)right)->rank;
}

static int by_place(const void *left, const void *right)
{
    int order = strcmp(((const struct member *)left)->host, ((const struct member *)right)->host);
    return order ? order : by_rank(left, right);
}

static void name_nodes_of_host(struct member *members, size_t count, size_t length)
{
    bool has_networks = strcmp(members->host, members[count - 1].host) != 0;
    for (size_t i = 0, first = 0; i < count; i++) {
        first = strcmp(members[i].host, members[first].host) != 0 ? i : first;
        members[i].is_first = i == first;
        members[i].node = world_allocate(length + ROOM_FOR_A_RANK, 1);
        memcpy(members[i].node, members[i].host, length);
        if (has_networks)
            snprintf(members[i].node + length, ROOM_FOR_A_RANK, "-rank%d", members[first].rank);
    }
    for (size_t i = 0; i < count; i++)
        members[i].host[length] = '\0';
}

bool roll_call(struct roll *roll, gp_error *error)
{
    size_t count = (size_t)world_size();
    struct member *members = world_allocate(count, sizeof *members);
    *roll = (struct roll){members, count};
    world_canvass(&(struct canvass){DUTY_NAME, SECONDS_TO_ANSWER, NULL, hear_name, roll});
    for (size_t i = 0; i < count; i++)
        if (!members[i].host) {
            *error = (gp_error){.code = GP_ERROR_SYSTEM};
            snprintf(error->message, sizeof error->message,
                     "rank %zu started, but MPI cannot reach it", i);
            return false;
        }
    qsort(members, count, sizeof *members, by_place);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t length = strcspn(members[first].host, "\n");
        while (end < count && !strncmp(members[end].host, members[first].host, length + 1))
            end++;
        name_nodes_of_host(members + first, end - first, length);
    }
    qsort(members, count, sizeof *members, by_rank);
    return true;
}

void roll_free(struct roll *roll)
{
    for (size_t i = 0; i < roll->count; i++) {
        free(roll->members[i].host);
        free(roll->members[i].node);
    }
    free(roll->members);
}
