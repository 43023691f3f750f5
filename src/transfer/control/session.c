#include "transfer/control/session.h"

#include "base/scan.h"
#include "base/text.h"
#include "host/secret.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LINGER_SECONDS 1
#define KEY_LENGTH (sizeof DATA_GREETING - 1 + SECRET_LENGTH)

struct stream_arrival {
    int socket;
    uint64_t order;
};

struct session {
    struct server *server;
    struct arrival control;
    struct arena *arena;
    pthread_t thread;
    bool has_run;
    atomic_bool has_ended;

    /* Under the server's lock. */
    bool is_admitted;
    char key[GREETING_BYTES + 1];
    size_t expected, arrived;
    int all_arrived; /* a flag */
    struct stream_arrival streams[2 * MOST_STREAMS];
};

static void report(struct session *session, const struct account *account)
{
    struct server *server = session->server;
    const gp_run *run = account_settle(session->arena, account);
    session->has_run = account->has_started;
    pthread_mutex_lock(&server->watch_lock);
    if (server->watch)
        server->watch(server->watch_context, run);
    pthread_mutex_unlock(&server->watch_lock);
}

/* Runs before the flag that others raise is closed. */
static void stop_expecting(void *object)
{
    struct session *session = object;
    pthread_mutex_lock(&session->server->lock);
    while (session->arrived)
        descriptor_close(&session->streams[--session->arrived].socket);
    session->expected = 0;
    pthread_mutex_unlock(&session->server->lock);
}

static bool host_visit(void *context, gp_error *error)
{
    struct session *session = context;
    struct server *server = session->server;
    struct arena *arena = session->arena;
    int socket = session->control.socket;
    bool is_native = !strcmp(session->control.greeting, CONTROL_GREETING);
    if ((session->all_arrived = flag_new(arena, error)) < 0)
        return false;
    arena_defer(arena, stop_expecting, session);
    struct visit *visit = NEW(arena, struct visit);
    *visit = (struct visit){server,
                            session,
                            session->control.greeting,
                            control_new(arena, socket, &server->site, "client"),
                            .account = account_new(&visit->plan, false),
                            .end = NEW(arena, struct end),
                            .pulse = {.patience = server->site.timeout,
                                      .longest = server->most_seconds + server->site.timeout}};
    *visit->end = (struct end){arena,
                               &visit->plan,
                               &server->site,
                               .is_open_ended = !is_native,
                               .control = socket,
                               .route = server->route,
                               .most_memory = server->most_memory};
    union address peer = address_of_peer(socket);
    visit->account.peer_address = address_host(arena, &peer);
    (is_native ? native_server_run : iperf3_server_run)(visit);
    report(session, &visit->account);
    return true;
}

static void *run_session(void *context)
{
    struct session *session = context;
    struct server *server = session->server;
    session->arena = arena_new();
    arena_guard(session->arena, host_visit, session, NULL);
    arena_free(session->arena);
    pthread_mutex_lock(&server->lock);
    session->is_admitted = false;
    pthread_mutex_unlock(&server->lock);
    shutdown(session->control.socket, SHUT_WR);
    control_linger(session->control.socket, LINGER_SECONDS);
    if (server->once && session->has_run)
        flag_raise(server->site.stop);
    atomic_store(&session->has_ended, true);
    flag_raise(server->session_ended);
    return NULL;
}

static void remove_session(struct server *server, size_t index)
{
    struct session *session = server->sessions[index];
    pthread_join(session->thread, NULL);
    pthread_mutex_lock(&server->lock);
    memmove(&server->sessions[index], &server->sessions[index + 1],
            (--server->session_count - index) * sizeof *server->sessions);
    pthread_mutex_unlock(&server->lock);
    close(session->control.socket);
    free(session);
}

void sessions_reap(struct server *server, bool waits)
{
    flag_lower(server->session_ended);
    for (size_t i = server->session_count; i--;)
        if (waits || atomic_load(&server->sessions[i]->has_ended))
            remove_session(server, i);
}

/* Fewer are ever admitted than there is room for, so one of the others can always go. */
static void make_room(struct server *server)
{
    size_t oldest = 0;
    pthread_mutex_lock(&server->lock);
    while (server->sessions[oldest]->is_admitted)
        oldest++;
    shutdown(server->sessions[oldest]->control.socket, SHUT_RDWR);
    pthread_mutex_unlock(&server->lock);
    remove_session(server, oldest);
}

static void start_session(struct server *server, struct arrival *arrival)
{
    if (server->session_count == MOST_SESSIONS)
        make_room(server);
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return;
    session->server = server;
    session->control = *arrival;
    pthread_mutex_lock(&server->lock);
    if (thread_start(&session->thread, run_session, session, NULL)) {
        server->sessions[server->session_count++] = session;
        arrival->socket = -1;
    } else {
        free(session);
    }
    pthread_mutex_unlock(&server->lock);
}

/* Ours are numbered; iperf3's are told apart only by the order in which they connect. */
static bool join_session(struct server *server, struct arrival *arrival, bool is_ours)
{
    char key[GREETING_BYTES + 1];
    uint64_t order = is_ours ? (uint64_t)whole_int(arrival->greeting + KEY_LENGTH) : arrival->order;
    snprintf(key, is_ours ? KEY_LENGTH + 1 : sizeof key, "%s", arrival->greeting);
    pthread_mutex_lock(&server->lock);
    for (size_t i = 0; arrival->socket >= 0 && i < server->session_count; i++) {
        struct session *session = server->sessions[i];
        if (session->arrived == session->expected || !secret_matches(session->key, key))
            continue;
        session->streams[session->arrived++] = (struct stream_arrival){arrival->socket, order};
        arrival->socket = -1;
        if (session->arrived == session->expected)
            flag_raise(session->all_arrived);
    }
    pthread_mutex_unlock(&server->lock);
    return arrival->socket < 0;
}

void sessions_take(struct server *server, struct arrival *arrival)
{
    const char *greeting = arrival->greeting;
    bool is_data = !strncmp(greeting, DATA_GREETING, sizeof DATA_GREETING - 1);
    bool is_text = is_alphanumeric(greeting[0]) && !greeting[GREETING_BYTES - 1];
    if (!join_session(server, arrival, is_data) && !is_data && is_text)
        start_session(server, arrival);
}

static enum refusal refusal_of(const struct server *server, const struct plan *plan,
                               gp_error *error)
{
    if (server->transport && plan->transport != server->transport) {
        error_set(error, GP_ERROR_USAGE, NOWHERE, "it serves only --transport %s",
                  choice_name(transport_names, server->transport));
        return REFUSED_TRANSPORT;
    }
    if (plan->streams > server->most_streams) {
        error_set(error, GP_ERROR_LIMIT, NOWHERE, "--max-streams is %" PRIu64,
                  server->most_streams);
        return REFUSED_STREAMS;
    }
    if (plan->seconds + plan->omit > server->most_seconds) {
        error_set(error, GP_ERROR_LIMIT, NOWHERE, "--max-time is %g seconds", server->most_seconds);
        return REFUSED_TIME;
    }
    return ADMITTED;
}

enum refusal visit_admit(struct visit *visit, gp_error *error)
{
    struct server *server = visit->server;
    enum refusal refusal = refusal_of(server, &visit->plan, error);
    if (refusal)
        return refusal;
    uint64_t admitted = 0;
    pthread_mutex_lock(&server->lock);
    for (size_t i = 0; i < server->session_count; i++)
        admitted += server->sessions[i]->is_admitted;
    visit->session->is_admitted = admitted < server->most_clients;
    pthread_mutex_unlock(&server->lock);
    if (admitted < server->most_clients)
        return ADMITTED;
    error_set(error, GP_ERROR_LIMIT, NOWHERE, "it is busy: --max-clients is %" PRIu64,
              server->most_clients);
    return REFUSED_BUSY;
}

void visit_expect(struct visit *visit, const char *key)
{
    struct session *session = visit->session;
    pthread_mutex_lock(&visit->server->lock);
    snprintf(session->key, sizeof session->key, "%s", key);
    session->expected = visit->end->sockets.count;
    pthread_mutex_unlock(&visit->server->lock);
}

static int by_order(const void *a, const void *b)
{
    const struct stream_arrival *first = a, *second = b;
    return (first->order > second->order) - (first->order < second->order);
}

bool visit_collect(struct visit *visit, gp_error *error)
{
    struct session *session = visit->session;
    const struct site *site = &visit->server->site;
    size_t count = visit->end->sockets.count, seen = 0, arrived = 0;
    /* Each connection costs the client a round trip, so each that comes earns it more time. */
    do {
        seen = arrived;
        if (count)
            descriptor_wait(session->all_arrived, POLLIN, site_deadline(site, site->timeout));
        pthread_mutex_lock(&visit->server->lock);
        arrived = session->arrived;
        if (arrived == count) {
            qsort(session->streams, count, sizeof *session->streams, by_order);
            FOR_EACH (socket, visit->end->sockets)
                *socket = session->streams[socket_index].socket;
            session->arrived = session->expected = 0;
        }
        pthread_mutex_unlock(&visit->server->lock);
    } while (arrived < count && arrived > seen);
    return arrived == count || fail(error, GP_ERROR_SYSTEM, NOWHERE,
                                    "only %zu of %zu data connections came", arrived, count);
}
