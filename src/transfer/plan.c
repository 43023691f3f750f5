#include "transfer/plan.h"

#include "transfer/transport/transport.h"

#include <math.h>

#define LATENCY_MESSAGE 8
#define BYTES_UNDER_WAY ((uint64_t)8 << 20)
#define USUAL_FILE_DEPTH 32
#define USUAL_RANDOM_SIZE 4096
#define LEAST_USUAL_DEPTH 4
#define MOST_USUAL_DEPTH 512

const char *const transport_names[] = {"tcp", "rdma", NULL};
const char *const operation_names[] = {"write", "read", "send", NULL};
const char *const route_names[] = {"bounce", "pinned", "direct", NULL};

#define FIELD(name) offsetof(struct plan, name)

const struct setting plan_settings[] = {
    {"transport", SETTING_CHOICE, FIELD(transport), .choices = transport_names},
    {"route", SETTING_CHOICE, FIELD(route), .choices = route_names, .sweeps = true},
    {"op", SETTING_CHOICE, FIELD(operation), .choices = operation_names, .sweeps = true},
    {"streams", SETTING_COUNT, FIELD(streams), 1, MOST_STREAMS, .sweeps = true},
    {"depth", SETTING_COUNT, FIELD(depth), 1, MOST_DEPTH, .sweeps = true},
    {"size", SETTING_BYTES, FIELD(size), 1, LARGEST_MESSAGE, .sweeps = true},
    {"bytes", SETTING_BYTES, FIELD(bytes), 1, 0x1p50, .sweeps = false},
    {"time", SETTING_SECONDS, FIELD(seconds), 0.001, LONGEST_RUN_SECONDS, .sweeps = false},
    {"omit", SETTING_SECONDS, FIELD(omit), 0, 600, .sweeps = false},
    {"reverse", SETTING_FLAG, .offset = FIELD(reverse)},
    {"bidir", SETTING_FLAG, .offset = FIELD(bidir)},
    {"latency", SETTING_FLAG, .offset = FIELD(latency)},
    {"verify", SETTING_FLAG, .offset = FIELD(verify)},
    {"copy", SETTING_FLAG, .offset = FIELD(copy)},
    {"congestion", SETTING_NAME, .offset = FIELD(congestion)},
    {"tclass", SETTING_COUNT, FIELD(traffic_class), 0, 255, .sweeps = false},
    {0},
};

static const char *find_clash(const struct plan *plan)
{
    bool is_tcp = plan->transport == TRANSPORT_TCP;
    if (plan->reverse && plan->bidir)
        return "choose one of -R and --bidir";
    if (plan->latency && (plan->reverse || plan->bidir))
        return "--latency already goes both ways, so it takes neither -R nor --bidir";
    if (plan->bytes && plan->seconds > 0)
        return "choose one of -t and -n";
    if (plan->bytes && plan->omit > 0)
        return "-O leaves out the start of a timed run, so it does not go with -n";
    if (plan->operation && plan->transport != TRANSPORT_RDMA)
        return "--op is for --transport rdma";
    if (plan->congestion && !is_tcp)
        return "-C is for --transport tcp";
    if (plan->copy && !is_tcp)
        return "--copy is for --transport tcp";
    return NULL;
}

bool plan_complete(struct plan *plan, double usual_seconds, gp_error *error)
{
    if (!plan->transport)
        plan->transport = TRANSPORT_TCP;
    const char *clash = find_clash(plan);
    if (clash)
        return fail_usage(error, "%s", clash);
    if (plan->transport == TRANSPORT_RDMA && !plan->operation)
        plan->operation = OPERATION_WRITE;
    if (plan_is_solo(plan))
        plan->operation = plan->reverse ? OPERATION_READ : OPERATION_WRITE;
    if (plan->transport == TRANSPORT_STORAGE && !plan->depth)
        plan->depth = USUAL_FILE_DEPTH;
    if (plan->random && !plan->size)
        plan->size = USUAL_RANDOM_SIZE;
    if (!plan->streams)
        plan->streams = 1;
    if (!plan->size)
        plan->size = plan->latency ? LATENCY_MESSAGE : transport_of(plan)->usual_size;
    if (!plan->depth)
        plan->depth =
            (uint64_t)fmin(fmax((double)BYTES_UNDER_WAY / (double)plan->size, LEAST_USUAL_DEPTH),
                           MOST_USUAL_DEPTH);
    if (!plan->bytes && plan->seconds == 0)
        plan->seconds = usual_seconds;
    return true;
}

int plan_route(const struct plan *plan)
{
    if (plan->route)
        return plan->route;
    return transport_of(plan)->reaches_gpu ? ROUTE_DIRECT : ROUTE_PINNED;
}

bool plan_sends(const struct plan *plan, bool is_client)
{
    if (plan->latency)
        return plan->operation != OPERATION_READ || !is_client;
    return plan->bidir || plan->reverse != is_client;
}

uint64_t plan_quota(const struct plan *plan)
{
    uint64_t round = plan->streams * plan->size;
    return plan->bytes ? (plan->bytes + round - 1) / round : UINT64_MAX;
}

uint64_t plan_batch(const struct plan *plan)
{
    return (plan->depth + 3) / 4;
}
