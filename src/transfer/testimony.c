#include "transfer/testimony.h"

#include "base/json_values.h"
#include "base/text.h"
#include "transfer/transport/transport.h"

#include <inttypes.h>
#include <string.h>

#define FACT(name)                                                                                 \
    {                                                                                              \
#name, offsetof(gp_run_end, name)                                                          \
    }

static const struct {
    const char *key;
    size_t offset;
} text_facts[] = {FACT(memory),     FACT(route),        FACT(gpu),         FACT(nic),
                  FACT(link),       FACT(registration), FACT(sending),     FACT(receiving),
                  FACT(congestion), FACT(engine),       FACT(file_system), FACT(drives)};

static const char **text_fact(gp_run_end *facts, size_t index)
{
    return (const char **)((char *)facts + text_facts[index].offset);
}

struct tally tally_unknown(void)
{
    return (struct tally){.cpu_seconds = NAN, .retransmits = -1};
}

struct testimony testimony_unknown(void)
{
    return (struct testimony){.sending = NO_CEILING, .receiving = NO_CEILING, tally_unknown()};
}

void testify(struct arena *arena, struct testimony *testimony, enum trouble trouble,
             const char *error)
{
    if (trouble <= testimony->trouble)
        return;
    testimony->trouble = trouble;
    testimony->error = text_clean(arena, error);
}

static json_t *ceiling_json(struct ceiling ceiling)
{
    return json_pack("{so so}", "gbps", json_measure(ceiling.gbps), "bottleneck",
                     json_text(ceiling.bottleneck));
}

json_t *introduction_json(const struct testimony *testimony)
{
    gp_run_end facts = testimony->facts;
    json_t *json = json_pack("{sb so so}", "emulated", facts.is_emulated, "send_ceiling",
                             ceiling_json(testimony->sending), "receive_ceiling",
                             ceiling_json(testimony->receiving));
    for (size_t i = 0; i < COUNT_OF(text_facts); i++)
        json = json_put(json, text_facts[i].key, json_text(*text_fact(&facts, i)));
    return json;
}

static struct ceiling read_ceiling(struct arena *arena, const json_t *json)
{
    struct ceiling ceiling = {json_figure(json, "gbps"),
                              json_clean_text(arena, json, "bottleneck")};
    return ceiling.gbps > 0 && ceiling.bottleneck ? ceiling : NO_CEILING;
}

void introduction_read(struct arena *arena, const json_t *json, struct testimony *testimony)
{
    for (size_t i = 0; i < COUNT_OF(text_facts); i++)
        *text_fact(&testimony->facts, i) = json_clean_text(arena, json, text_facts[i].key);
    testimony->facts.is_emulated = json_is_true(json_object_get(json, "emulated"));
    testimony->sending = read_ceiling(arena, json_object_get(json, "send_ceiling"));
    testimony->receiving = read_ceiling(arena, json_object_get(json, "receive_ceiling"));
}

static json_t *count_json(const struct count *count)
{
    return count->is_known ? json_pack("{sI sf sI}", "bytes", (json_int_t)count->bytes, "seconds",
                                       count->seconds, "total", (json_int_t)count->total)
                           : json_null();
}

json_t *tally_json(const struct tally *tally)
{
    return json_pack("{so so sf so so}", "sent", count_json(&tally->sent), "received",
                     count_json(&tally->received), "elapsed", tally->elapsed, "cpu_seconds",
                     json_measure(tally->cpu_seconds), "retransmits",
                     tally->retransmits < 0 ? json_null() : json_integer(tally->retransmits));
}

static struct count read_count(const json_t *json)
{
    struct count count = {true, (uint64_t)json_integer_value(json_object_get(json, "bytes")),
                          json_figure(json, "seconds"),
                          (uint64_t)json_integer_value(json_object_get(json, "total"))};
    bool is_sound = !isnan(count.seconds + json_figure(json, "bytes") + json_figure(json, "total"));
    return is_sound ? count : (struct count){0};
}

struct tally tally_read(const json_t *json)
{
    double retransmits = json_figure(json, "retransmits");
    return (struct tally){read_count(json_object_get(json, "sent")),
                          read_count(json_object_get(json, "received")),
                          fmax(json_figure(json, "elapsed"), 0), json_figure(json, "cpu_seconds"),
                          isnan(retransmits) ? -1 : (int64_t)retransmits};
}

struct account account_new(const struct plan *plan, bool is_client)
{
    return (struct account){plan, is_client, .own = testimony_unknown(),
                            .peer = testimony_unknown()};
}

static const char *copy_text(struct arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

static const gp_run_end *settle_end(struct arena *arena, const struct testimony *testimony)
{
    gp_run_end *end = NEW(arena, gp_run_end);
    *end = testimony->facts;
    end->cpu_seconds = testimony->tally.cpu_seconds;
    for (size_t i = 0; i < COUNT_OF(text_facts); i++)
        *text_fact(end, i) = copy_text(arena, *text_fact(end, i));
    return end;
}

static const char *peer_title(const struct account *account)
{
    return account->is_client ? "server" : "client";
}

static struct ceiling placed(struct arena *arena, const struct account *account,
                             const struct testimony *testimony, struct ceiling ceiling)
{
    if (ceiling.bottleneck && testimony == &account->peer)
        ceiling.bottleneck =
            arena_printf(arena, "%s at the %s", ceiling.bottleneck, peer_title(account));
    return ceiling;
}

static const gp_run_flow *settle_flow(struct arena *arena, const struct account *account,
                                      bool is_sending, gp_run *run)
{
    if (!account->has_started || !plan_sends(account->plan, is_sending == account->is_client))
        return NULL;
    const struct testimony *sender = is_sending ? &account->own : &account->peer;
    const struct testimony *receiver = is_sending ? &account->peer : &account->own;
    /* A write's completion is the receiving NIC's word that it arrived. */
    bool counts_completions =
        account->plan->operation == OPERATION_WRITE && !receiver->tally.received.is_known;
    struct count count = counts_completions ? sender->tally.sent : receiver->tally.received;
    struct ceiling ceiling = lower_ceiling(placed(arena, account, sender, sender->sending),
                                           placed(arena, account, receiver, receiver->receiving));
    gp_run_flow *flow = NEW(arena, gp_run_flow);
    *flow = (gp_run_flow){count.bytes,
                          count.seconds,
                          count.seconds > 0 ? (double)count.bytes * 8e-9 / count.seconds : NAN,
                          ceiling.gbps,
                          copy_text(arena, ceiling.bottleneck),
                          sender->tally.retransmits};
    bool is_first = !run->send;
    run->bytes += flow->bytes;
    run->seconds = fmax(run->seconds, flow->seconds);
    run->gbps = flow->gbps + (is_first ? 0 : run->gbps);
    run->ceiling_gbps = flow->ceiling_gbps + (is_first ? 0 : run->ceiling_gbps);
    return flow;
}

/* A stream that is cut short has no wrong byte in it. */
static const char *find_loss(struct arena *arena, const struct tally *sender,
                             const struct tally *receiver)
{
    if (!sender->sent.is_known || !receiver->received.is_known ||
        sender->sent.total == receiver->received.total)
        return NULL;
    return arena_printf(arena, "%" PRIu64 " bytes were sent, but %" PRIu64 " arrived",
                        sender->sent.total, receiver->received.total);
}

static void judge(struct arena *arena, const struct account *account, gp_run *run)
{
    const struct testimony *own = &account->own, *peer = &account->peer;
    const char *loss = NULL;
    if (peer->trouble > own->trouble)
        run->error = arena_printf(arena, "the %s says: %s", peer_title(account), peer->error);
    else if (own->trouble)
        run->error = arena_strdup(arena, own->error);
    else if (account->counts_agree && !(loss = find_loss(arena, &own->tally, &peer->tally)))
        loss = find_loss(arena, &peer->tally, &own->tally);
    if (loss)
        run->error = loss;
    run->is_partial = run->error && account->has_started;
    if (own->trouble == TROUBLE_WRONG_BYTE || peer->trouble == TROUBLE_WRONG_BYTE ||
        (loss && account->plan->verify))
        run->verified = GP_VERDICT_FAIL;
    else if (account->plan->verify && !run->error)
        run->verified = GP_VERDICT_PASS;
}

const gp_run *account_settle(struct arena *arena, const struct account *account)
{
    const struct plan *plan = account->plan;
    gp_run *run = NEW(arena, gp_run);
    *run = (gp_run){transport_of(plan)->name,
                    choice_name(operation_names, plan->operation),
                    copy_text(arena, account->peer_address),
                    plan->streams,
                    plan->size,
                    plan->depth,
                    .seconds = NAN,
                    .gbps = NAN,
                    .ceiling_gbps = NAN,
                    .local = settle_end(arena, &account->own),
                    .remote = settle_end(arena, &account->peer),
                    .iops = NAN,
                    .is_random = plan->random};
    run->send = settle_flow(arena, account, true, run);
    run->receive = settle_flow(arena, account, false, run);
    if (plan->transport == TRANSPORT_STORAGE)
        run->iops = run->gbps / 8e-9 / (double)plan->size;
    if (account->latency.samples)
        run->latency = memcpy(NEW(arena, gp_run_latency), &account->latency, sizeof *run->latency);
    judge(arena, account, run);
    return run;
}
