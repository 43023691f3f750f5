/*
 * A sweep of three nodes that are all this process, since the stand-in for libibverbs reaches no
 * other. Its arguments are settings, each a name and then a value. It prints the JSON report.
 */
#include <gpupath/sweep.h>
#include <stdio.h>
#include <stdlib.h>

#define NODES 3

static bool run(gp_sweep *sweep, gp_sweeper **sweepers, gp_error *error)
{
    static const char *const names[NODES] = {"node0", "node1", "node2"};
    for (size_t rank = 0; rank < NODES; rank++)
        if (!gp_sweep_add_rank(sweep, names[rank], names[rank], error) ||
            !(sweepers[rank] = gp_sweeper_new(error)))
            return false;
    for (const gp_sweep_step *step; gp_sweep_next(sweep, &step, error);) {
        if (!step)
            return gp_sweep_conclude(sweep, error);
        for (size_t rank = 0; rank < NODES; rank++) {
            const char *order = gp_sweep_order(sweep, rank),
                       *answer = order ? gp_sweeper_obey(sweepers[rank], order, error) : NULL;
            if (order && !(answer && gp_sweep_answer(sweep, rank, answer, error)))
                return false;
        }
    }
    return false;
}

int main(int argc, char **argv)
{
    gp_error error;
    gp_sweeper *sweepers[NODES] = {0};
    gp_sweep *sweep = gp_sweep_new(&error);
    bool is_sound = sweep;
    for (int i = 1; is_sound && i + 1 < argc; i += 2)
        is_sound = gp_sweep_set(sweep, argv[i], argv[i + 1], &error);
    char *report = is_sound && run(sweep, sweepers, &error)
                       ? gp_sweep_render(sweep, GP_FORMAT_JSON, 0, &error)
                       : NULL;
    int status = report ? (int)gp_sweep_outcome(sweep) : 2;
    puts(report ? report : error.message);
    free(report);
    for (size_t rank = 0; rank < NODES; rank++)
        gp_sweeper_free(sweepers[rank]);
    gp_sweep_free(sweep);
    return status;
}
