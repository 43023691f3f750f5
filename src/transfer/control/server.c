#include "transfer/control/server.h"

#include "host/clock.h"
#include "transfer/control/session.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* Connections that have yet to greet us. Past this, the oldest is dropped. */
#define MOST_STRANGERS 512
#define ACCEPTS_AT_ONCE 64
#define SHORTAGE_MILLISECONDS 20

#define FIELD(name) offsetof(struct server, name)

const struct setting server_settings[] = {
    {"bind", SETTING_NAME, .offset = FIELD(bind)},
    {"transport", SETTING_CHOICE, FIELD(transport), .choices = transport_names},
    {"route", SETTING_CHOICE, FIELD(route), .choices = route_names},
    {"max-clients", SETTING_COUNT, FIELD(most_clients), .least = 1, .most = 128},
    {"max-streams", SETTING_COUNT, FIELD(most_streams), .least = 1, .most = MOST_STREAMS},
    {"max-memory", SETTING_BYTES, FIELD(most_memory), .least = 1, .most = 0x1p50},
    {"max-time", SETTING_SECONDS, FIELD(most_seconds), .least = 1, .most = 2 * LONGEST_RUN_SECONDS},
    {"lifeline", SETTING_COUNT, FIELD(lifeline), .most = 0x1p30},
    {"unlimited", SETTING_FLAG, .offset = FIELD(is_unlimited)},
    {"once", SETTING_FLAG, .offset = FIELD(once)},
    {0},
};

bool server_init(struct arena *arena, struct server *server, struct locator *locator,
                 gp_error *error)
{
    *server = (struct server){.bind = "127.0.0.1",
                              .most_clients = 16,
                              .most_streams = MOST_STREAMS,
                              .most_memory = (uint64_t)2 << 30,
                              .most_seconds = 3600,
                              .lifeline = ANY_NUMBER,
                              .listener = descriptor_slot(arena),
                              .session_ended = flag_new(arena, error),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .watch_lock = PTHREAD_MUTEX_INITIALIZER};
    return server->session_ended >= 0 && site_init(arena, &server->site, locator, error);
}

static bool can_serve(struct arena *arena, const struct server *server, gp_error *error)
{
    struct plan plan = {server->transport, .route = server->route};
    if (server->route && !server->site.memory.gpu)
        return fail_usage(error, "--route is for GPU memory; add --memory cuda:0 or the like");
    if (!server->transport)
        return true;
    struct arena *scratch = arena_scratch(arena);
    bool is_possible =
        route_is_possible(&plan, server->route, error) &&
        transport_of(&plan)->probe(scratch, &server->site, &(const char *){0}, error);
    arena_clear(scratch);
    return is_possible;
}

bool server_listen(struct arena *arena, struct server *server, gp_error *error)
{
    uint64_t port = server->site.port == ANY_NUMBER ? USUAL_PORT : server->site.port;
    if (server->is_unlimited) {
        server->most_memory = UINT64_MAX;
        server->most_seconds = INFINITY;
    }
    if (!site_open(arena, &server->site, error) || !can_serve(arena, server, error))
        return false;
    address_list addresses = address_resolve(arena, server->bind, (unsigned)port, error);
    FOR_EACH (address, addresses)
        if (socket_listen(server->listener, &address, error))
            return true;
    descriptor_close(server->listener);
    return false;
}

/* Oldest first. */
struct lobby {
    struct arrival strangers[MOST_STRANGERS];
    size_t count;
    uint64_t accepted;
};

static void remove_stranger(struct lobby *lobby, size_t index)
{
    descriptor_close(&lobby->strangers[index].socket);
    memmove(&lobby->strangers[index], &lobby->strangers[index + 1],
            (--lobby->count - index) * sizeof *lobby->strangers);
}

static void accept_strangers(struct server *server, struct lobby *lobby)
{
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        int socket = accept4(*server->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        bool is_short = socket < 0 && errno != EAGAIN && errno != ECONNABORTED && errno != EINTR;
        if (lobby->count == MOST_STRANGERS ? socket >= 0 : is_short && lobby->count && !i)
            remove_stranger(lobby, 0);
        else if (is_short)
            poll(NULL, 0, SHORTAGE_MILLISECONDS);
        if (socket < 0)
            return;
        lobby->strangers[lobby->count++] = (struct arrival){
            socket, lobby->accepted++, .deadline = clock_now() + server->site.timeout};
    }
}

/* Returns whether it is still a stranger. */
static bool hear_stranger(struct server *server, struct arrival *stranger, bool is_readable)
{
    if (is_readable) {
        ssize_t count = recv(stranger->socket, stranger->greeting + stranger->heard,
                             GREETING_BYTES - stranger->heard, 0);
        if (count <= 0)
            return count < 0 && errno == EAGAIN;
        stranger->heard += (size_t)count;
    }
    if (stranger->heard < GREETING_BYTES)
        return clock_now() < stranger->deadline;
    sessions_take(server, stranger);
    return false;
}

static bool lifeline_is_cut(int lifeline)
{
    char ignored[256];
    ssize_t count = read(lifeline, ignored, sizeof ignored);
    return !count || (count < 0 && errno != EAGAIN && errno != EINTR);
}

enum { WATCH_STOP, WATCH_LIFELINE, WATCH_SESSIONS, WATCH_LISTENER, FIRST_STRANGER };

static bool take_turn(struct server *server, struct lobby *lobby)
{
    int lifeline = server->lifeline == ANY_NUMBER ? -1 : (int)server->lifeline;
    struct pollfd watched[FIRST_STRANGER + MOST_STRANGERS] = {{server->site.stop, POLLIN, 0},
                                                              {lifeline, POLLIN, 0},
                                                              {server->session_ended, POLLIN, 0},
                                                              {*server->listener, POLLIN, 0}};
    size_t count = lobby->count;
    for (size_t i = 0; i < count; i++)
        watched[FIRST_STRANGER + i] = (struct pollfd){lobby->strangers[i].socket, POLLIN, 0};
    poll(watched, FIRST_STRANGER + count,
         count ? milliseconds_until(lobby->strangers[0].deadline) : -1);
    if (watched[WATCH_STOP].revents ||
        (watched[WATCH_LIFELINE].revents && lifeline_is_cut(lifeline)))
        return false;
    if (watched[WATCH_SESSIONS].revents)
        sessions_reap(server, false);
    for (size_t i = 0, kept = 0; i < count; i++)
        if (hear_stranger(server, &lobby->strangers[kept], watched[FIRST_STRANGER + i].revents))
            kept++;
        else
            remove_stranger(lobby, kept);
    if (watched[WATCH_LISTENER].revents)
        accept_strangers(server, lobby);
    return true;
}

void server_run(struct server *server)
{
    struct lobby lobby = {.count = 0};
    while (take_turn(server, &lobby))
        continue;
    flag_raise(server->site.stop);
    while (lobby.count)
        remove_stranger(&lobby, lobby.count - 1);
    sessions_reap(server, true);
}
