/* Measuring one pair, from the node that calls. */
#include "api/sweep/sweeper.h"
#include "base/json_values.h"
#include "base/text.h"
#include "host/addresses.h"
#include "transfer/control/client.h"

/* Shares of a round; and of each way, its warm-up. */
#define WAY_SHARE 0.45
#define LATENCY_SHARE 0.1
#define WARM_UP_SHARE 0.2

#define NO_DATA "no data arrived in the time of a round"

struct reading {
    double gbps, ceiling_gbps;
    const char *error;
};

struct errand {
    struct arena *arena;
    const struct sweep_options *options;
    struct client client;
    bool has_started;
    string_list notes;
};

static json_t *answer_json(struct reading out, struct reading in, double latency_us,
                           string_list notes)
{
    return json_pack("{s{so so so} s{so so so} so so}", "out", "gbps", json_measure(out.gbps),
                     "ceiling", json_measure(out.ceiling_gbps), "error", json_text(out.error), "in",
                     "gbps", json_measure(in.gbps), "ceiling", json_measure(in.ceiling_gbps),
                     "error", json_text(in.error), "latency", json_measure(latency_us), "notes",
                     json_strings(notes));
}

static gp_run run_plan(struct errand *errand, struct plan plan)
{
    struct arena *arena = errand->arena, *scratch = arena_scratch(arena);
    plan.transport = errand->options->transport;
    plan.route = errand->options->route;
    plan.congestion = errand->options->congestion;
    plan.traffic_class = errand->options->traffic_class;
    plan_complete(&plan, 0, NULL);
    struct account account = account_new(&plan, true);
    client_run(scratch, &errand->client, &account);
    gp_run run = *account_settle(arena, &account);
    errand->has_started = account.has_started;
    FOR_EACH (note, account.notes)
        string_list_add_once(arena, &errand->notes, text_clean(arena, note));
    arena_clear(scratch);
    if (run.local->is_emulated || run.remote->is_emulated)
        string_list_add_once(arena, &errand->notes,
                             "an emulated device took part, so these rates are not hardware's");
    if (run.error && flag_is_raised(errand->client.site->stop))
        run.error = arena_printf(arena, "the pair hung, and was given up after %.0f s",
                                 sweep_pair_limit(errand->options));
    return run;
}

static struct reading reading_of(const gp_run *run, const gp_run_flow *flow)
{
    const char *error = run->error || (flow && flow->gbps > 0) ? run->error : NO_DATA;
    return (struct reading){error ? NAN : flow->gbps, flow ? flow->ceiling_gbps : NAN, error};
}

static void measure_ways(struct errand *errand, uint64_t streams, struct reading *out,
                         struct reading *in)
{
    bool is_bidir = errand->options->is_bidir;
    double seconds = (is_bidir ? 2 : 1) * WAY_SHARE * errand->options->seconds;
    struct plan plan = {.streams = streams,
                        .size = errand->options->size,
                        .seconds = seconds * (1 - WARM_UP_SHARE),
                        .omit = seconds * WARM_UP_SHARE,
                        .bidir = is_bidir};
    gp_run run = run_plan(errand, plan);
    *out = reading_of(&run, run.send);
    plan.reverse = true;
    if (!is_bidir && errand->has_started)
        run = run_plan(errand, plan);
    *in = reading_of(&run, run.receive);
}

static bool reach_partner(struct errand *errand, struct site *site, const json_t *order,
                          gp_error *error)
{
    struct arena *arena = errand->arena;
    const char *address = json_clean_text(arena, order, "address");
    uint16_t port = (uint16_t)json_integer_value(json_object_get(order, "port"));
    errand->client.server = address_resolve(arena, address ? address : "", port, error);
    if (!errand->client.server.count ||
        (site->stop = flag_raised_in(arena, sweep_pair_limit(errand->options), error)) < 0)
        return false;
    /* Older kernels let only root choose the interface, so it is chosen only where it must be. */
    if (errand->options->transport == TRANSPORT_TCP &&
        !text_equal(site->nic, interface_towards(arena, errand->client.server.at)))
        errand->client.interface = site->nic;
    return true;
}

json_t *errand_measure(gp_sweeper *sweeper, const struct site *site, const json_t *order)
{
    struct arena *arena = sweeper->order;
    struct site timed = *site;
    struct errand errand = {arena, &sweeper->options, .client.site = &timed};
    uint64_t streams = (uint64_t)json_integer_value(json_object_get(order, "streams"));
    struct reading out = {NAN, NAN, NULL}, in = out;
    gp_error problem;
    streams = streams < MOST_STREAMS ? streams : MOST_STREAMS;
    if (streams > usable_cpus())
        VEC_PUSH(arena, errand.notes,
                 "ranks have fewer CPUs than streams, which may hold the rates down; "
                 "start them with --bind-to none, or srun's --cpu-bind=none");
    if (reach_partner(&errand, &timed, order, &problem))
        measure_ways(&errand, streams, &out, &in);
    else
        out.error = in.error = text_clean(arena, problem.message);
    if (out.error || in.error)
        return answer_json(out, in, NAN, errand.notes);
    gp_run run = run_plan(&errand, (struct plan){.seconds = LATENCY_SHARE * errand.options->seconds,
                                                 .latency = true});
    if (run.error)
        out.error = arena_printf(arena, "while timing its latency: %s", run.error);
    return answer_json(out, in, !run.error && run.latency ? run.latency->p50 : NAN, errand.notes);
}

json_t *errand_exchange(gp_sweeper *sweeper, const json_t *order)
{
    const struct sweep_options *options = &sweeper->options;
    gp_exchange exchange = {(size_t)json_integer_value(json_object_get(order, "partner")),
                            json_is_true(json_object_get(order, "leads")),
                            (unsigned)json_integer_value(json_object_get(order, "serial")),
                            sweeper->buffer,
                            sweeper->buffer_size,
                            (1 - LATENCY_SHARE) * options->seconds,
                            LATENCY_SHARE * options->seconds,
                            options->timeout,
                            NAN,
                            NAN};
    gp_error problem = {.message = NO_DATA};
    bool is_done = sweeper->exchange(sweeper->context, &exchange, &problem) && exchange.gbps > 0;
    /* A message goes there and back, so one rate stands for both ways. */
    struct reading both = {is_done ? exchange.gbps : NAN, NAN,
                           is_done ? NULL : text_clean(sweeper->order, problem.message)};
    return answer_json(both, both, is_done ? exchange.latency_us : NAN, (string_list){0});
}
