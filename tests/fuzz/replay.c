/* Runs a target once on each file, with any compiler: replay TARGET FILE... */
#include "sound.h"
#include "targets.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static char bytes[1 << 20];
    fuzz_target *target = target_named(argv[1]);
    for (int i = 2; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        insist(file, "cannot read", argv[i]);
        size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        printf("%s ", argv[i]);
        fflush(stdout);
        puts(target_run(target, bytes, size) ? "accepted" : "refused");
    }
    return 0;
}
