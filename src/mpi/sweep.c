#include "mpi/commands.h"
#include "mpi/roll.h"
#include "mpi/world.h"

#include <stdio.h>

struct relay {
    gp_sweep *sweep;
    gp_error *error;
    bool has_failed;
};

static const char *order_for(void *context, int rank)
{
    return gp_sweep_order(((struct relay *)context)->sweep, (size_t)rank);
}

static void hear(void *context, int rank, struct answer answer)
{
    struct relay *relay = context;
    relay->has_failed |= !gp_sweep_answer(relay->sweep, (size_t)rank, answer.bytes, relay->error);
}

static void show_progress(const gp_sweep_step *step, double seconds)
{
    fprintf(stderr, "%4.0f s  ", seconds);
    if (step->round < step->full_rounds)
        fprintf(stderr, "round %u of %u", step->round + 1, step->full_rounds);
    else
        fprintf(stderr, "retest %u", step->round - step->full_rounds + 1);
    fprintf(stderr, " on %s: %zu %s\n", step->rail, step->pairs,
            step->pairs == 1 ? "pair" : "pairs");
}

static bool add_ranks(gp_sweep *sweep, gp_error *error)
{
    struct roll roll;
    bool is_whole = roll_call(&roll, error);
    for (size_t i = 0; is_whole && i < roll.count; i++)
        is_whole = gp_sweep_add_rank(sweep, roll.members[i].node, roll.members[i].host, error);
    roll_free(&roll);
    return is_whole;
}

static bool measure(gp_sweep *sweep, const struct arguments *arguments, gp_error *error)
{
    struct relay relay = {sweep, error, false};
    bool is_quiet = has_option(arguments, "quiet"), has_begun = false;
    double start = world_time();
    if ((arguments->operand_count && !gp_sweep_set(sweep, "save", arguments->operands[0], error)) ||
        !add_ranks(sweep, error))
        return false;
    for (const gp_sweep_step *step; !relay.has_failed && gp_sweep_next(sweep, &step, error);) {
        if (!step)
            return true;
        if (!is_quiet && step->rail && !has_begun && gp_sweep_folder(sweep))
            print_notice("saving each round in %s", gp_sweep_folder(sweep));
        if (!is_quiet && step->rail)
            show_progress(step, world_time() - start);
        has_begun = step->rail;
        world_canvass(&(struct canvass){DUTY_SWEEP, step->patience, order_for, hear, &relay});
    }
    return false;
}

static int run(const struct arguments *arguments)
{
    gp_error error;
    if (arguments->operand_count + has_option(arguments, "save") > 1)
        return report_usage(arguments->command, "a sweep is saved in one folder");
    return judge_sweep(gp_sweep_new(&error), &error, arguments, measure);
}

static const struct option_spec options[] = {
    {"time", 't', "SECONDS", "of each round (3)"},
    {"rounds", '\0', "N", "in which all nodes take part, before the retests (4)"},
    {"all-pairs", '\0', NULL, "measure every pair: N-1 rounds, or N when N is odd"},
    {"bidir", '\0', NULL, "send both ways at once, which loads the fabric fully"},
    {"transport", '\0', "NAME", "rdma, tcp or mpi (rdma where most nodes have it, else tcp)"},
    {"nic", '\0', "NAME,...", "a NIC or a subnet for each rail (the GPUs' NICs, or the fastest)"},
    {"memory", '\0', "KIND", "host (the default); cuda or hip for each rail's own GPU; cuda:N"},
    {"route", '\0', "ROUTE", "for GPU memory: bounce, pinned or direct"},
    {"streams", 'P', "N", "of each pair (2 for RDMA; for TCP, by the port's rate)"},
    {"size", 'l', "BYTES", "of a message"},
    {"congestion", 'C', "NAME", "TCP's congestion control"},
    OPTION_TRAFFIC_CLASS,
    OPTION_GID,
    {"control", '\0', "NAME", "the interface or subnet that sets RDMA up (the default route's)"},
    {"port", 'p', "PORT", "the first rail's TCP port; the next rails count on (any)"},
    OPTION_TIMEOUT,
    {"save", '\0', "FOLDER", "keep the rounds and reports here (a new gpupath-sweep-N)"},
    {"no-save", '\0', NULL, "keep nothing"},
    {"resume", '\0', NULL, "go on with the sweep in that folder, or the latest, if there is one"},
    {"quiet", 'q', NULL, "show no progress"},
    OPTIONS_OF_A_VERDICT,
    {0},
};

const struct command sweep_command = {
    "sweep",
    "[FOLDER]",
    "Measure between all nodes at once, rail by rail, and name the slow part.",
    options,
    "  srun --ntasks-per-node=1 --cpu-bind=none gpupath-mpi sweep\n"
    "  mpirun --map-by node --bind-to none gpupath-mpi sweep --memory cuda --fabric dump.txt\n"
    "  srun --ntasks-per-node=8 gpupath-mpi sweep --transport mpi --memory cuda --expect 390\n"
    "  srun --ntasks-per-node=1 --cpu-bind=none gpupath-mpi sweep --all-pairs --resume --save "
    "all\n",
    run};
