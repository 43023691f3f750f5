#include "api/sweep/options.h"

#include "base/text.h"
#include "base/units.h"

/* A run may wait that long to connect, for its welcome, for data and for the end; a pair has three.
 */
#define TIMEOUTS_OF_A_PAIR 6

const char *const sweep_transport_names[] = {"tcp", "rdma", "mpi", NULL};

#define FIELD(name) offsetof(struct sweep_options, name)

static const struct setting of_measuring[] = {
    {"transport", SETTING_CHOICE, FIELD(transport), .choices = sweep_transport_names},
    {"nic", SETTING_NAME, .offset = FIELD(nics)},
    {"memory", SETTING_NAME, .offset = FIELD(memory)},
    {"route", SETTING_CHOICE, FIELD(route), .choices = route_names},
    {"streams", SETTING_COUNT, FIELD(streams), .least = 1, .most = MOST_STREAMS},
    {"size", SETTING_BYTES, FIELD(size), .least = 1, .most = LARGEST_MESSAGE},
    {"time", SETTING_SECONDS, FIELD(seconds), .least = 0.02, .most = 3600},
    {"rounds", SETTING_COUNT, FIELD(terms.rounds), .least = 1, .most = MOST_NODES},
    {"all-pairs", SETTING_FLAG, .offset = FIELD(terms.is_all_pairs)},
    {"bidir", SETTING_FLAG, .offset = FIELD(is_bidir)},
    {"congestion", SETTING_NAME, .offset = FIELD(congestion)},
    {"tclass", SETTING_COUNT, FIELD(traffic_class), .most = 255},
    {"gid", SETTING_COUNT, FIELD(gid), .most = 255},
    {0},
};

static const struct setting of_judging[] = {
    {"tolerance", SETTING_COUNT, FIELD(terms.tolerance_percent), .least = 1, .most = 99},
    {"min-percent", SETTING_COUNT, FIELD(terms.min_percent), .most = 100},
    {"expect", SETTING_NUMBER, FIELD(terms.expected_gbps), .least = 0.001,
     .most = FASTEST_PORT_GBPS},
    {0},
};

static const struct setting of_reaching[] = {
    {"timeout", SETTING_SECONDS, FIELD(timeout), .least = 1, .most = 3600},
    {"control", SETTING_NAME, .offset = FIELD(control)},
    {"port", SETTING_COUNT, FIELD(port), .most = 65535 - MOST_RAILS},
    {0},
};

static const struct setting of_saving[] = {
    {"save", SETTING_TEXT, .offset = FIELD(folder)},
    {"no-save", SETTING_FLAG, .offset = FIELD(saves_nothing)},
    {"resume", SETTING_FLAG, .offset = FIELD(resumes)},
    {0},
};

struct sweep_options sweep_options_new(void)
{
    return (struct sweep_options){USUAL_TERMS, .gid = ANY_NUMBER, .seconds = 3,
                                  .timeout = USUAL_TIMEOUT_SECONDS};
}

static struct choice *find_choice(choice_list choices, const char *name)
{
    FOR_EACH (choice, choices)
        if (text_equal(choice.name, name))
            return &choices.at[choice_index];
    return NULL;
}

bool sweep_options_set(struct arena *arena, struct sweep_options *options, const char *name,
                       const char *value, gp_error *error)
{
    const struct setting_group groups[] = {{of_measuring, options},
                                           {of_judging, options},
                                           {of_reaching, options},
                                           {of_saving, options},
                                           {0}};
    if (!settings_apply(arena, groups, name, value, error))
        return false;
    if (setting_find(of_saving, name))
        return true;
    struct choice choice = {arena_strdup(arena, name),
                            value && *value ? text_clean(arena, value) : "on"},
                  *earlier = find_choice(options->given, name);
    if (earlier)
        *earlier = choice;
    else
        VEC_PUSH(arena, options->given, choice);
    return true;
}

bool sweep_option_judges(const char *name)
{
    return setting_find(of_judging, name);
}

bool sweep_options_inherit(struct arena *arena, struct sweep_options *options, choice_list saved,
                           const char *file, gp_error *error)
{
    struct sweep_options before = sweep_options_new();
    gp_error problem;
    FOR_EACH (choice, saved)
        if (setting_find(of_saving, choice.name) ||
            !sweep_options_set(arena, &before, choice.name, choice.value, &problem))
            return fail_input(error, ((struct place){file, 1}),
                              "these saved rounds are damaged: '%s' is no value of a setting '%s'",
                              choice.value, choice.name);
    FOR_EACH (choice, options->given) {
        const struct setting *setting = setting_find(of_measuring, choice.name);
        const char *now = setting ? setting_text(arena, setting, options) : NULL,
                   *then = setting ? setting_text(arena, setting, &before) : NULL;
        if (now != then && !text_equal(now, then))
            return fail(error, GP_ERROR_USAGE, (struct place){file, 0},
                        "this sweep began with another --%s; leave that out to resume it",
                        choice.name);
    }
    FOR_EACH (choice, before.given)
        if (!find_choice(options->given, choice.name))
            sweep_options_set(arena, options, choice.name, choice.value, NULL);
    return true;
}

static const char *find_clash(const struct sweep_options *options)
{
    int transport = options->transport;
    if (options->saves_nothing && (options->folder || options->resumes))
        return "--no-save goes with neither --save nor --resume";
    if (options->terms.is_all_pairs && find_choice(options->given, "rounds"))
        return "choose one of --rounds and --all-pairs";
    if (options->route && !sweep_gpu_vendor(options))
        return "--route is for GPU memory; add --memory cuda or --memory hip";
    if (transport == SWEEP_OVER_MPI &&
        (options->nics || options->route || options->streams || options->traffic_class ||
         options->control || options->port))
        return "with --transport mpi, MPI chooses the way: its own settings take the place of "
               "--nic, --route, --streams, --tclass, --control and --port";
    if (transport == SWEEP_OVER_MPI && options->is_bidir)
        return "a ping-pong goes one way at a time, so --bidir is not for --transport mpi";
    if (transport == TRANSPORT_TCP && options->route == ROUTE_DIRECT)
        return "TCP cannot reach GPU memory directly; --route direct needs RDMA";
    if (transport && transport != TRANSPORT_TCP && options->congestion)
        return "-C is for --transport tcp";
    if (transport && transport != TRANSPORT_RDMA && options->gid != ANY_NUMBER)
        return "--gid is for --transport rdma";
    return NULL;
}

bool sweep_options_check(const struct sweep_options *options, gp_error *error)
{
    const char *clash = find_clash(options);
    return (!options->memory || memory_check_name(options->memory, error)) &&
           (!clash || fail_usage(error, "%s", clash));
}

const struct gpu_vendor *sweep_gpu_vendor(const struct sweep_options *options)
{
    return options->memory ? memory_vendor(options->memory) : NULL;
}

double sweep_pair_limit(const struct sweep_options *options)
{
    return options->seconds + TIMEOUTS_OF_A_PAIR * options->timeout;
}
