/* A sweep's reports, and the lines that it saves. */
#ifndef REPORT_SWEEPS_H
#define REPORT_SWEEPS_H

#include "base/strbuf.h"
#include "sweep/diagnosis.h"
#include "sweep/journal.h"

#include <jansson.h>

const char *sweep_headline(struct arena *arena, const struct diagnosis *diagnosis);
const char *sweep_text(struct arena *arena, const struct diagnosis *diagnosis, unsigned flags);
const char *sweep_json(struct arena *arena, const struct diagnosis *diagnosis);
const char *sweep_csv(struct arena *arena, const struct diagnosis *diagnosis);
const char *sweep_svg(struct arena *arena, const struct diagnosis *diagnosis);

/* One line, as Slurm's --exclude takes it. Empty without a host. */
const char *sweep_exclusions(struct arena *arena, const struct diagnosis *diagnosis);

json_t *json_choices(choice_list choices);

/* All that the survey holds. */
struct strbuf sweep_journal_whole(struct arena *arena, const struct survey *survey,
                                  choice_list settings);

/* What one round added. */
struct round_news {
    size_t rail;
    unsigned round;
    size_t first, end; /* of the rail's measurements */
    VEC(size_t) silent;
    string_list notes;
};

void sweep_journal_round(struct strbuf *out, const struct survey *survey,
                         const struct round_news *news);

#endif
