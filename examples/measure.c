/*
 * Moves buffers to a 'gpupath serve' with libgpupath, and prints the rate of each run.
 *
 *   cc measure.c $(pkg-config --cflags --libs gpupath) -o measure
 *   ./measure node2 transport rdma memory cuda:0 size 64K..1M verify on
 */
#include <gpupath/transfer.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc % 2) {
        fputs("usage: measure HOST [SETTING VALUE]...\n", stderr);
        return 2;
    }
    gp_error error;
    gp_transfer *transfer = gp_transfer_new(&error);
    bool is_ready = transfer != NULL;
    for (int i = 2; is_ready && i < argc; i += 2)
        is_ready = gp_transfer_set(transfer, argv[i], argv[i + 1], &error);
    if (!is_ready || !gp_transfer_run(transfer, argv[1], &error)) {
        fprintf(stderr, "%s\n", error.message);
        gp_transfer_free(transfer);
        return 2;
    }
    const gp_run *run;
    for (size_t i = 0; (run = gp_transfer_result(transfer, i)); i++)
        if (run->error)
            printf("%s\n", run->error);
        else
            printf("%llu bytes a message: %.2f Gb/s%s\n", (unsigned long long)run->size, run->gbps,
                   run->verified == GP_VERDICT_PASS ? ", verified" : "");
    int status = (int)gp_transfer_outcome(transfer);
    gp_transfer_free(transfer);
    return status;
}
