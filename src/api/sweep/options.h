/* A sweep's settings. The leader hands them on to the nodes, and saves them, as they were given. */
#ifndef API_SWEEP_OPTIONS_H
#define API_SWEEP_OPTIONS_H

#include "sweep/journal.h"
#include "sweep/survey.h"
#include "transfer/plan.h"
#include "transfer/site.h"

/* After the engine's two. */
#define SWEEP_OVER_MPI (TRANSPORT_RDMA + 1)

extern const char *const sweep_transport_names[];

struct sweep_options {
    struct survey_terms terms;
    int transport; /* 0 until it is chosen */
    int route;
    const char *nics, *control, *memory, *congestion;
    uint64_t streams, size, traffic_class; /* each 0 for the usual */
    uint64_t gid, port;
    double seconds, timeout;
    bool is_bidir;
    const char *folder;
    bool resumes, saves_nothing;
    choice_list given; /* all but those three */
};

struct sweep_options sweep_options_new(void);
bool sweep_options_set(struct arena *arena, struct sweep_options *options, const char *name,
                       const char *value, gp_error *error);

/* Whether a setting bears only on what the measurements mean. */
bool sweep_option_judges(const char *name);

/* Takes the saved settings that were not given anew. Refuses a change in what is measured. */
bool sweep_options_inherit(struct arena *arena, struct sweep_options *options, choice_list saved,
                           const char *file, gp_error *error);

/* Refuses settings that do not go together, or with the transport if that is known. */
bool sweep_options_check(const struct sweep_options *options, gp_error *error);

/* "cuda" or "hip", with or without a number; NULL for host memory. */
const struct gpu_vendor *sweep_gpu_vendor(const struct sweep_options *options);

/* When a node gives a pair up. */
double sweep_pair_limit(const struct sweep_options *options);

#endif
