/* libFuzzer's way in. FUZZ_TARGET names the target. */
#include "targets.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static fuzz_target *target;
    if (!target)
        target = target_named(getenv("FUZZ_TARGET"));
    target_run(target, data, size);
    return 0;
}
