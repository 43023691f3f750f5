/* The client's side of our own protocol. */
#include "base/json_values.h"
#include "host/secret.h"
#include "transfer/control/client.h"
#include "transfer/control/iperf3.h"
#include "transfer/control/supervise.h"

#include <poll.h>
#include <string.h>

/* Our answer starts with a length, whose first byte is 0; iperf3's with a state. */
static bool is_iperf3_server(const struct control *control)
{
    signed char first = 0;
    const struct site *site = control->site;
    return descriptor_wait(control->socket, POLLIN, site_deadline(site, site->timeout)) &&
           recv(control->socket, &first, 1, MSG_PEEK) == 1 &&
           (first == IPERF3_PARAMETERS || first == IPERF3_BUSY);
}

static bool greet(struct attempt *attempt, gp_error *error)
{
    const char greeting[GREETING_BYTES] = CONTROL_GREETING;
    struct control *control = attempt->control;
    if (!control_send_bytes(control, greeting, sizeof greeting, error) ||
        !control_tell(control, "hello",
                      json_pack("{si so}", "protocol", PROTOCOL_VERSION, "token",
                                json_text(control->site->token)),
                      error))
        return false;
    if (is_iperf3_server(control))
        return fail_usage(error, "that is an iperf3 server; add --iperf3");
    control->is_lost =
        !control_expect(control, "welcome", BEAT_SECONDS, &attempt->account->peer, error);
    return !control->is_lost;
}

static json_t *plan_json(struct arena *arena, const struct plan *plan)
{
    string_list values = {0};
    for (const struct setting *setting = plan_settings; setting->name; setting++)
        VEC_PUSH(arena, values, setting_text(arena, setting, plan));
    json_t *json = json_object();
    FOR_EACH (value, values)
        if (value)
            json = json_put(json, plan_settings[value_index].name, json_string(value));
    return json;
}

static bool request(struct attempt *attempt, gp_error *error)
{
    struct end *end = attempt->end;
    if (!random_bytes(&end->nonce, sizeof end->nonce, error))
        return false;
    /* JSON's integers are signed. */
    end->nonce >>= 1;
    if (!end_open(end, NULL, error))
        return false;
    /* Now, while the server is patient: the first ceiling means reading the whole machine. */
    attempt->account->own = end_introduce(end);
    json_t *plan = plan_json(end->arena, end->plan);
    return control_tell(attempt->control, "request",
                        json_pack("{so sI so}", "plan", plan, "nonce", (json_int_t)end->nonce,
                                  "transport", end->transport->describe(end)),
                        error);
}

static bool connect_streams(struct attempt *attempt, gp_error *error)
{
    struct end *end = attempt->end;
    const json_t *ready =
        control_expect(attempt->control, "ready", SETUP_SECONDS, &attempt->account->peer, error);
    if (!ready)
        return false;
    const char *secret = json_string_value(json_object_get(ready, "secret"));
    if (!secret || strlen(secret) != SECRET_LENGTH)
        return fail_input(error, NOWHERE, "the server gave no secret for the data connections");
    for (size_t i = 0; i < end->sockets.count; i++)
        if (!attempt_dial(attempt, i, arena_printf(end->arena, DATA_GREETING "%s%03zu", secret, i),
                          error))
            return false;
    return end->transport->join(end, json_object_get(ready, "transport"), error);
}

static bool start(struct attempt *attempt, gp_error *error)
{
    struct control *control = attempt->control;
    struct account *account = attempt->account;
    account->own = end_introduce(attempt->end);
    if (!control_tell(control, "joined", introduction_json(&account->own), error))
        return false;
    const json_t *joined = control_expect(control, "joined", SETUP_SECONDS, &account->peer, error);
    if (!joined)
        return false;
    introduction_read(control->arena, joined, &account->peer);
    if (!attempt_has_route(attempt, error))
        return false;
    gate_pass(attempt->client->gate);
    end_start_clock(attempt->end);
    return control_tell(control, "start", json_object(), error) &&
           control_expect(control, "started", control->site->timeout, &account->peer, error) &&
           end_start(attempt->end, error);
}

bool native_client_run(struct attempt *attempt, gp_error *error)
{
    struct control *control = attempt->control;
    bool has_started = greet(attempt, error) && request(attempt, error) &&
                       connect_streams(attempt, error) && start(attempt, error);
    if (has_started)
        supervise(control, attempt->end, &attempt->pulse, attempt->account);
    else
        give_up(control, attempt->account, error);
    /* The server closes once it has cleared up, which would otherwise slow the next run. */
    if (attempt->account->peer.is_final)
        control_linger(control->socket, control->site->timeout);
    return has_started;
}
