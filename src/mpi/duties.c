#include "mpi/duties.h"

#include "mpi/ping_pong.h"

#include <gpupath/gpupath.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    gp_sweeper *sweeper;
    void *snapshot;
    gp_error error;
    char text[sizeof(gp_error)];
} held;

static struct answer text_answer(const char *text)
{
    return (struct answer){false, text, strlen(text)};
}

static struct answer failure(void)
{
    snprintf(held.text, sizeof held.text, "%s%s%s", held.error.file, *held.error.file ? ": " : "",
             held.error.message);
    return (struct answer){true, held.text, strlen(held.text)};
}

/* As Slurm would have it in --exclude. mpirun hands its own node's variables to every rank. */
static const char *name_for_slurm(char *host)
{
    const char *node = getenv("SLURMD_NODENAME");
    if (node && *node && !getenv("OMPI_COMM_WORLD_RANK") && !getenv("MPI_LOCALRANKID"))
        return node;
    if (node && !strchr(node, '.'))
        host[strcspn(host, ".")] = '\0';
    return *host ? host : "localhost";
}

/* Ranks in different network namespaces have different NICs, whatever their host is called. */
static struct answer own_name(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    struct stat network;
    gethostname(host, sizeof host - 1);
    snprintf(held.text, sizeof held.text, "%.255s\n%ju", name_for_slurm(host),
             stat("/proc/self/ns/net", &network) ? 0 : (uintmax_t)network.st_ino);
    return text_answer(held.text);
}

static struct answer own_snapshot(void)
{
    size_t size;
    free(held.snapshot);
    held.snapshot = gp_snapshot_take(NULL, 0, &size, &held.error);
    return held.snapshot ? (struct answer){false, held.snapshot, size} : failure();
}

static struct answer obey(const char *order)
{
    if (!held.sweeper && (held.sweeper = gp_sweeper_new(&held.error)))
        gp_sweeper_carry(held.sweeper, mpi_takes_memory, ping_pong, NULL);
    const char *answer = held.sweeper ? gp_sweeper_obey(held.sweeper, order, &held.error) : NULL;
    return answer ? text_answer(answer) : failure();
}

struct answer do_duty(enum duty duty, const char *order)
{
    return duty == DUTY_NAME ? own_name() : duty == DUTY_SNAPSHOT ? own_snapshot() : obey(order);
}

void duties_end(void)
{
    gp_sweeper_free(held.sweeper);
    free(held.snapshot);
}
