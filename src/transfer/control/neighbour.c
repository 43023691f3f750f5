#include "transfer/control/neighbour.h"

#include "host/secret.h"

static void *serve(void *server)
{
    server_run(server);
    return NULL;
}

void neighbour_stop(struct neighbour *neighbour)
{
    if (!neighbour->is_serving)
        return;
    flag_raise(neighbour->server.site.stop);
    pthread_join(neighbour->thread, NULL);
    neighbour->is_serving = false;
}

static void stop(void *neighbour)
{
    neighbour_stop(neighbour);
}

bool neighbour_start(struct arena *arena, struct neighbour *neighbour, struct site *client,
                     gp_error *error)
{
    struct server *server = &neighbour->server;
    if (!server_init(arena, server, client->locator, error) ||
        !(client->token =
              neighbour->token ? neighbour->token : secret_new(arena, TOKEN_LENGTH, error)))
        return false;
    int own_stop = server->site.stop;
    server->site = *client;
    server->site.stop = own_stop;
    server->site.memory_name = neighbour->memory;
    server->site.nic = neighbour->nic;
    server->site.token_file = NULL;
    server->site.port = neighbour->port;
    server->is_unlimited = true;
    server->bind = neighbour->address;
    server->transport = neighbour->transport;
    if (!server_listen(arena, server, error))
        return false;
    arena_defer(arena, stop, neighbour);
    return neighbour->is_serving = thread_start(&neighbour->thread, serve, server, error);
}

address_list neighbour_address(struct arena *arena, const struct neighbour *neighbour)
{
    address_list addresses = {0};
    VEC_PUSH(arena, addresses, address_of_socket(*neighbour->server.listener));
    return addresses;
}
