/* The server's side of our own protocol. */
#include "host/secret.h"
#include "transfer/control/session.h"
#include "transfer/control/supervise.h"

static bool welcome(struct visit *visit, gp_error *error)
{
    const struct site *site = &visit->server->site;
    const json_t *hello =
        control_expect(visit->control, "hello", site->timeout, &visit->account.peer, error);
    if (!hello)
        return false;
    const char *token = json_string_value(json_object_get(hello, "token"));
    if (json_integer_value(json_object_get(hello, "protocol")) < 1)
        return fail_input(error, NOWHERE, "the client names no protocol");
    if (site->token && !token)
        return fail_usage(error, "a token is needed; give --token-file");
    if (site->token && !secret_matches(site->token, token))
        return fail_usage(error, "the token is wrong");
    return control_tell(visit->control, "welcome", json_pack("{si}", "protocol", PROTOCOL_VERSION),
                        error);
}

static bool read_plan(struct arena *arena, json_t *json, struct plan *plan, gp_error *error)
{
    for (void *member = json_object_iter(json); member;
         member = json_object_iter_next(json, member)) {
        const char *name = json_object_iter_key(member);
        const char *value = json_string_value(json_object_iter_value(member));
        const struct setting *setting = setting_find(plan_settings, name);
        if (!setting || !value)
            return fail_usage(error, "this version of gpupath has no --%.40s", name);
        if (!setting_apply(arena, setting, value, plan, error))
            return false;
    }
    return plan_complete(plan, 1, error);
}

static bool prepare(struct visit *visit, gp_error *error)
{
    struct end *end = visit->end;
    const json_t *request =
        control_expect(visit->control, "request", SETUP_SECONDS, &visit->account.peer, error);
    const json_t *peer = json_object_get(request, "transport");
    if (!request)
        return false;
    if (!json_is_object(peer))
        return fail_input(error, NOWHERE, "the client does not describe its transport");
    end->nonce = (uint64_t)json_integer_value(json_object_get(request, "nonce"));
    const char *secret = secret_new(end->arena, SECRET_LENGTH, error);
    if (!secret || !read_plan(end->arena, json_object_get(request, "plan"), &visit->plan, error) ||
        visit_admit(visit, error) || !end_open(end, peer, error))
        return false;
    visit_expect(visit, arena_printf(end->arena, DATA_GREETING "%s", secret));
    return control_tell(
               visit->control, "ready",
               json_pack("{ss so}", "secret", secret, "transport", end->transport->describe(end)),
               error) &&
           visit_collect(visit, error) && end->transport->join(end, peer, error);
}

static bool start(struct visit *visit, gp_error *error)
{
    struct control *control = visit->control;
    struct account *account = &visit->account;
    account->own = end_introduce(visit->end);
    if (!control_tell(control, "joined", introduction_json(&account->own), error))
        return false;
    const json_t *joined =
        control_expect(control, "joined", control->site->timeout, &account->peer, error);
    if (!joined)
        return false;
    introduction_read(control->arena, joined, &account->peer);
    if (!control_expect(control, "start", SETUP_SECONDS, &account->peer, error))
        return false;
    end_start_clock(visit->end);
    return control_tell(control, "started", json_object(), error) && end_start(visit->end, error);
}

void native_server_run(struct visit *visit)
{
    gp_error error;
    if (welcome(visit, &error) && prepare(visit, &error) && start(visit, &error))
        supervise(visit->control, visit->end, &visit->pulse, &visit->account);
    else
        give_up(visit->control, &visit->account, &error);
}
