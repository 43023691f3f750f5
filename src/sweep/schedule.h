/* Who measures with whom. It follows from the survey alone, so a resumed sweep goes on alike. */
#ifndef SWEEP_SCHEDULE_H
#define SWEEP_SCHEDULE_H

#include "sweep/survey.h"

struct match {
    uint32_t caller, partner;
};

/* No node is in two of them. */
typedef VEC(struct match) match_list;

/* The rail's next round. False when it needs no more. */
bool schedule_round(struct arena *arena, const struct survey *survey, const struct rail *rail,
                    match_list *matches);

#endif
