#ifndef READ_SWEEP_JOURNAL_H
#define READ_SWEEP_JOURNAL_H

#include "sweep/journal.h"
#include "sweep/survey.h"

/* Into an empty survey. A last line that a dying job left unfinished is passed over. */
bool sweep_journal_read(const gp_input *input, struct survey *survey, choice_list *settings,
                        gp_error *error);

#endif
