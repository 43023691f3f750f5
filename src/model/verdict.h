/* Ordering verdicts. */
#ifndef MODEL_VERDICT_H
#define MODEL_VERDICT_H

#include <gpupath/types.h>

/* Pass, unknown, warn and fail, in that order. */
static inline gp_verdict worse_verdict(gp_verdict a, gp_verdict b)
{
    static const int badness[] = {[GP_VERDICT_PASS] = 0,
                                  [GP_VERDICT_UNKNOWN] = 1,
                                  [GP_VERDICT_WARN] = 2,
                                  [GP_VERDICT_FAIL] = 3};
    return badness[a] >= badness[b] ? a : b;
}

#endif
