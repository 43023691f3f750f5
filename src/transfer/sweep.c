#include "transfer/sweep.h"

#include "base/text.h"
#include "transfer/control/launch.h"
#include "transfer/solo.h"

#define MOST_POINTS 4096
#define USUAL_SECONDS 5
#define USUAL_SECONDS_IN_A_SWEEP 2

#define FIELD(name) offsetof(struct sweep, name)

static const struct setting own_settings[] = {
    {"launch", SETTING_TEXT, .offset = FIELD(launch)},
    {"launch-program", SETTING_TEXT, .offset = FIELD(launch_program)},
    {"launch-guess", SETTING_TEXT, .offset = FIELD(launch_guess)},
    {"peer-memory", SETTING_NAME, .offset = FIELD(peer_memory)},
    {"peer-nic", SETTING_NAME, .offset = FIELD(peer_nic)},
    {"iperf3", SETTING_FLAG, .offset = FIELD(speaks_iperf3)},
    {"force", SETTING_FLAG, .offset = FIELD(is_forced)},
    {"file", SETTING_TEXTS, .offset = FIELD(files)},
    {"file-size", SETTING_BYTES, FIELD(file_bytes), .least = 4096, .most = 0x1p50},
    {"write", SETTING_FLAG, .offset = FIELD(writes)},
    {"random", SETTING_FLAG, .offset = FIELD(is_random)},
    {"mtu", SETTING_BYTES, FIELD(mtu), .least = 68, .most = 65535},
    {0},
};

bool sweep_init(struct arena *arena, struct sweep *sweep, struct locator *locator, gp_error *error)
{
    *sweep = (struct sweep){arena, .work = arena_scratch(arena), .results = arena_scratch(arena)};
    return site_init(arena, &sweep->site, locator, error);
}

bool sweep_set(struct sweep *sweep, const char *name, const char *value, gp_error *error)
{
    struct arena *arena = sweep->arena;
    const struct setting *setting = setting_find(plan_settings, name);
    if (!setting || !setting->sweeps) {
        const struct setting_group groups[] = {{plan_settings, &sweep->plan},
                                               {site_settings, &sweep->site},
                                               {own_settings, sweep},
                                               {0}};
        return settings_apply(arena, groups, name, value, error);
    }
    string_list *values = NEW(arena, string_list);
    *values = setting_expand(arena, setting, value, error);
    if (values->count)
        map_put(arena, &sweep->swept, setting->name, values);
    return values->count;
}

void sweep_forget_results(struct sweep *sweep)
{
    arena_clear(sweep->results);
    sweep->runs = (__typeof__(sweep->runs)){0};
    sweep->notes = (string_list){0};
    sweep->has_failed = false;
}

void sweep_note(struct sweep *sweep, const char *note)
{
    string_list_add_once(sweep->results, &sweep->notes, text_clean(sweep->results, note));
}

/* Each plan with each value. The values were checked when they were set. */
static plan_list multiply(struct arena *arena, plan_list plans, const struct setting *setting,
                          string_list values)
{
    plan_list product = {0};
    FOR_EACH (plan, plans)
        FOR_EACH (value, values)
            if (product.count <= MOST_POINTS && setting_apply(arena, setting, value, &plan, NULL))
                VEC_PUSH(arena, product, plan);
    return product;
}

static bool complete_all(const struct sweep *sweep, plan_list plans, gp_error *error)
{
    bool has_a_route = false;
    if (sweep->site.gid != ANY_NUMBER && sweep->plan.transport != TRANSPORT_RDMA)
        return fail_usage(error, "--gid is for --transport rdma");
    if (plans.count > MOST_POINTS)
        return fail(error, GP_ERROR_LIMIT, NOWHERE, "a sweep may have %d points", MOST_POINTS);
    for (struct plan *plan = plans.at; plan < plans.at + plans.count; plan++) {
        if (!plan_complete(plan, plans.count > 1 ? USUAL_SECONDS_IN_A_SWEEP : USUAL_SECONDS,
                           error) ||
            (sweep->speaks_iperf3 && !iperf3_can_run(plan, error)))
            return false;
        has_a_route |= route_is_possible(plan, plan->route, error);
    }
    return has_a_route;
}

plan_list sweep_plans(struct arena *arena, const struct sweep *sweep, const char *streams,
                      gp_error *error)
{
    plan_list plans = {0};
    if (sweep->plan.transport != TRANSPORT_STORAGE &&
        (sweep->files.count || sweep->file_bytes || sweep->writes || sweep->is_random)) {
        error_set(error, GP_ERROR_USAGE, NOWHERE,
                  "--write, --random and --file-size go with --file, which takes no host");
        return plans;
    }
    VEC_PUSH(arena, plans, sweep->plan);
    for (const struct setting *setting = plan_settings; setting->name; setting++) {
        const string_list *values = map_get(&sweep->swept, setting->name);
        if (values)
            plans = multiply(arena, plans, setting, *values);
        else if (streams && text_equal(setting->name, "streams"))
            plans = multiply(arena, plans, setting, setting_expand(arena, setting, streams, NULL));
    }
    return complete_all(sweep, plans, error) ? plans : (plan_list){0};
}

const char *sweep_peer_memory(const struct sweep *sweep)
{
    if (sweep->peer_memory)
        return sweep->peer_memory;
    return sweep->site.memory_name ? sweep->site.memory_name : "host";
}

bool sweep_probe(struct arena *arena, plan_list plans, struct client *client, gp_error *error)
{
    return transport_of(plans.at)->probe(arena, client->site, &client->interface, error);
}

bool sweep_measure(struct arena *arena, struct sweep *sweep, plan_list plans, struct client client,
                   gp_error *error)
{
    struct arena *scratch = arena_scratch(arena);
    client.speaks_iperf3 = sweep->speaks_iperf3;
    client.watcher = sweep->watcher;
    client.watcher.run_count = plans.count;
    FOR_EACH (plan, plans) {
        struct account account = account_new(&plan, true);
        client.watcher.run = plan_index;
        enum ending ending =
            (plan_is_solo(&plan) ? solo_run : client_run)(scratch, &client, &account);
        FOR_EACH (note, account.notes)
            sweep_note(sweep, note);
        if (ending == ENDED_BY_MISUSE && !sweep->runs.count)
            return fail_usage(error, "%s", account.own.error);
        const gp_run *run = account_settle(sweep->results, &account);
        VEC_PUSH(sweep->results, sweep->runs, run);
        sweep->has_failed |= run->error != NULL;
        arena_clear(scratch);
        if (plan_index + 1 < plans.count &&
            (ending == ENDED_WITHOUT_PEER || flag_is_raised(client.site->stop))) {
            sweep->has_failed = true;
            sweep_note(sweep, arena_printf(arena, "the sweep stopped after %zu of %zu runs",
                                           plan_index + 1, plans.count));
            break;
        }
    }
    return true;
}

static bool settings_suit_a_server(const struct sweep *sweep, gp_error *error)
{
    if (sweep->mtu || sweep->is_forced)
        return fail_usage(error, "--mtu and --force are for a loop");
    if (!sweep->launch && (sweep->peer_memory || sweep->peer_nic || sweep->launch_program))
        return fail_usage(
            error,
            "--launch-program, --peer-memory and --peer-nic go with --launch; give a server that "
            "you start yourself --memory and --nic");
    if (sweep->speaks_iperf3 && (sweep->launch || sweep->site.token || sweep->site.token_file))
        return fail_usage(error, "iperf3's protocol has no token, so no --token-file or --launch");
    return !sweep->launch || memory_check_name(sweep_peer_memory(sweep), error);
}

bool sweep_run(struct arena *arena, struct sweep *sweep, const char *host, gp_error *error)
{
    struct site *site = NEW(arena, struct site);
    struct client client = {.site = site};
    plan_list plans = sweep_plans(arena, sweep, NULL, error);
    *site = sweep->site;
    if (!plans.count || !settings_suit_a_server(sweep, error))
        return false;
    unsigned port = site->port == ANY_NUMBER ? USUAL_PORT : (unsigned)site->port;
    client.server = address_resolve(arena, host, port, error);
    if (!client.server.count || !site_open(arena, site, error) ||
        !sweep_probe(arena, plans, &client, error))
        return false;
    if (sweep->launch) {
        /* As we resolve it: a machine's own name often stands for its loopback there. */
        struct launch launch = {sweep->launch,
                                sweep->launch_program,
                                sweep->launch_guess,
                                address_host(arena, client.server.at),
                                sweep_peer_memory(sweep),
                                sweep->peer_nic};
        if (!launch_server(arena, &launch, site, error))
            return false;
        client.server = address_resolve(arena, launch.address, (unsigned)site->port, error);
    }
    return client.server.count && sweep_measure(arena, sweep, plans, client, error);
}
