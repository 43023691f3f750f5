#include "api/sweep/sweeper.h"

#include "analysis/wire.h"
#include "api/handles.h"
#include "api/locator.h"
#include "api/sweep/offers.h"
#include "base/json_values.h"
#include "base/text.h"
#include "host/json_input.h"
#include "read/inputs.h"
#include "transfer/control/neighbour.h"

#include <string.h>

#define PAGE_BYTES 4096
#define USUAL_EXCHANGE_BYTES ((size_t)4 << 20)

struct call {
    struct arena *arena;
    gp_sweeper *sweeper;
    const char *text;
};

static bool make(void *context, gp_error *error)
{
    (void)error;
    struct call *call = context;
    call->sweeper = NEW(call->arena, gp_sweeper);
    *call->sweeper =
        (gp_sweeper){call->arena, arena_scratch(call->arena), .order = arena_scratch(call->arena)};
    return true;
}

gp_sweeper *gp_sweeper_new(gp_error *error)
{
    struct call call = {.arena = arena_new()};
    return make_handle(call.arena, make, &call, error) ? call.sweeper : NULL;
}

void gp_sweeper_free(gp_sweeper *sweeper)
{
    if (sweeper)
        arena_free(sweeper->arena);
}

void gp_sweeper_carry(gp_sweeper *sweeper, bool (*takes)(void *context, const char *memory),
                      bool (*exchange)(void *context, gp_exchange *exchange, gp_error *error),
                      void *context)
{
    sweeper->takes = takes;
    sweeper->exchange = exchange;
    sweeper->context = context;
}

/* Closes what an earlier sweep opened. */
static bool start_over(gp_sweeper *sweeper, json_t *settings, gp_error *error)
{
    arena_clear(sweeper->held);
    sweeper->sites = (__typeof__(sweeper->sites)){0};
    sweeper->buffer = NULL;
    sweeper->machine = NULL;
    sweeper->options = sweep_options_new();
    for (void *item = json_object_iter(settings); item;
         item = json_object_iter_next(settings, item))
        if (!sweep_options_set(sweeper->held, &sweeper->options, json_object_iter_key(item),
                               json_string_value(json_object_iter_value(item)), error))
            return false;
    if (sweeper->options.transport != SWEEP_OVER_MPI)
        sweeper->machine = read_machine(sweeper->held, NULL, 0, NULL);
    return true;
}

static json_t *transport_json(const struct premises *premises, int transport)
{
    int chosen = premises->options->transport;
    gp_error problem = {.message = "it has no NIC"};
    if (chosen && chosen != transport)
        return json_null();
    offer_list offers = find_offers(premises, transport, &problem);
    const char *lack = offers.count ? NULL : text_clean(premises->root->arena, problem.message);
    return json_pack("{so so}", "offers", offers_json(offers), "lack", json_text(lack));
}

static bool has_rdma_nic(const struct machine *machine)
{
    for (size_t i = 0; machine && i < machine->nics.count; i++)
        if (nic_does_rdma(machine->nics.at[i]) == 1)
            return true;
    return false;
}

static json_t *introduce(gp_sweeper *sweeper, const json_t *order, gp_error *error)
{
    (void)order;
    struct arena *arena = sweeper->order;
    struct premises premises = {fs_open_directory(arena, "/", error), sweeper->machine,
                                &sweeper->options, own_addresses(arena)};
    if (!premises.root)
        return NULL;
    gp_error problem;
    const char *control = find_control_address(&premises, &problem),
               *lack = control ? NULL : text_clean(arena, problem.message);
    json_t *tcp = json_hold(arena, transport_json(&premises, TRANSPORT_TCP)),
           *rdma = json_hold(arena, transport_json(&premises, TRANSPORT_RDMA));
    return json_hold(arena, json_pack("{sO sO so so sb}", "tcp", tcp, "rdma", rdma, "control",
                                      json_text(control), "lack", json_text(lack), "has_rdma_nic",
                                      has_rdma_nic(sweeper->machine)));
}

/* "cuda" with no number is the GPU that suits this end: the one at an address, or of that number.
 */
static bool open_memory(gp_sweeper *sweeper, const json_t *end, struct memory *memory,
                        gp_error *error)
{
    struct arena *arena = sweeper->held;
    const struct gpu_vendor *vendor = sweep_gpu_vendor(&sweeper->options);
    const char *name = sweeper->options.memory, *address = json_clean_text(arena, end, "gpu");
    json_int_t number = json_integer_value(json_object_get(end, "gpu_number"));
    if (!vendor || !text_equal_nocase(name, vendor->name))
        return memory_open(arena, name, memory, error);
    if (address)
        return memory_open_gpu(arena, vendor, address, memory, error);
    /* A launcher often shows each rank only its own GPU. */
    return memory_open(arena, arena_printf(arena, "%s:%d", vendor->name, (int)number), memory,
                       error) ||
           (number && memory_open(arena, name, memory, error));
}

/* As an application's, and not in the engine's huge pages, which would flatter MPI. */
static void *ordinary_buffer(struct arena *arena, size_t size)
{
    void *buffer = aligned_alloc(PAGE_BYTES, (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES);
    arena_defer(arena, free, buffer);
    return memset(buffer, 1, size);
}

static bool open_buffer(gp_sweeper *sweeper, const json_t *end, gp_error *error)
{
    const struct gpu_vendor *vendor = sweep_gpu_vendor(&sweeper->options);
    size_t size = sweeper->options.size ? sweeper->options.size : USUAL_EXCHANGE_BYTES;
    struct memory memory;
    gpu_address address = 0;
    if (!sweeper->exchange)
        return fail_usage(error, "the transport mpi needs gp_sweeper_carry");
    if (vendor && !(sweeper->takes && sweeper->takes(sweeper->context, vendor->name)))
        return fail_usage(error,
                          "its MPI library does not say that it takes %s memory, and might crash "
                          "on it; use a GPU-aware MPI, or --memory host",
                          vendor->name);
    if (!open_memory(sweeper, end, &memory, error))
        return false;
    sweeper->buffer_size = size;
    if (!memory.gpu && memory.locality.has_node)
        return (sweeper->buffer = pages_new(sweeper->held, size, &memory.locality, error));
    if (!memory.gpu)
        return (sweeper->buffer = ordinary_buffer(sweeper->held, size));
    if (!gpu_enter(memory.gpu, error) ||
        !gpu_allocate(sweeper->held, memory.gpu, gpu_allocation_size(size), &address, error))
        return false;
    sweeper->buffer = (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    return true;
}

/* Returns the port that it listens on, or 0. */
static unsigned open_rail(gp_sweeper *sweeper, const json_t *end, struct site *site,
                          struct locator *locator, gp_error *error)
{
    struct arena *arena = sweeper->held;
    const struct sweep_options *options = &sweeper->options;
    if (!site_init(arena, site, locator, error) || !open_memory(sweeper, end, &site->memory, error))
        return 0;
    site->nic = json_clean_text(arena, end, "nic");
    site->gid = options->gid;
    site->timeout = options->timeout;
    struct neighbour *server = NEW(arena, struct neighbour);
    *server =
        (struct neighbour){json_clean_text(arena, end, "address"),
                           site->memory.name,
                           site->nic,
                           (int)json_integer_value(json_object_get(end, "transport")),
                           json_clean_text(arena, end, "token"),
                           .port = (uint16_t)json_integer_value(json_object_get(end, "port"))};
    if (!server->address || !server->token || server->transport < TRANSPORT_TCP ||
        server->transport > TRANSPORT_RDMA)
        return fail_input(error, NOWHERE, "the order is malformed");
    sweeper->options.transport = server->transport;
    if (!neighbour_start(arena, server, site, error))
        return 0;
    return address_port(neighbour_address(arena, server).at);
}

static json_t *open_ends(gp_sweeper *sweeper, const json_t *order, gp_error *error)
{
    (void)error;
    struct arena *arena = sweeper->order;
    struct locator *locator = locator_new(sweeper->held, sweeper->machine);
    const json_t *ends = json_object_get(order, "ends");
    json_t *opened = json_hold(arena, json_array());
    bool is_carried = sweeper->options.transport == SWEEP_OVER_MPI;
    for (size_t i = 0; i < json_array_size(ends); i++) {
        const json_t *end = json_array_get(ends, i);
        struct site *site = NEW(sweeper->held, struct site);
        gp_error problem = {0};
        unsigned port = json_is_object(end) && !is_carried
                            ? open_rail(sweeper, end, site, locator, &problem)
                            : 0;
        bool is_open =
            port || !json_is_object(end) || (is_carried && open_buffer(sweeper, end, &problem));
        const char *fault = is_open ? NULL : text_clean(arena, problem.message);
        VEC_PUSH(sweeper->held, sweeper->sites, port ? site : NULL);
        if (json_array_append_new(
                opened, json_pack("{si so}", "port", (int)port, "fault", json_text(fault))))
            arena_exhausted(arena);
    }
    return json_hold(arena, json_pack("{sO}", "ends", opened));
}

static json_t *measure(gp_sweeper *sweeper, const json_t *order, gp_error *error)
{
    size_t rail = (size_t)json_integer_value(json_object_get(order, "rail"));
    if (sweeper->buffer)
        return json_hold(sweeper->order, errand_exchange(sweeper, order));
    if (rail < sweeper->sites.count && sweeper->sites.at[rail])
        return json_hold(sweeper->order, errand_measure(sweeper, sweeper->sites.at[rail], order));
    error_set(error, GP_ERROR_USAGE, NOWHERE, "it was told to measure on a rail that is not open");
    return NULL;
}

static const struct {
    const char *name;
    json_t *(*perform)(gp_sweeper *sweeper, const json_t *order, gp_error *error);
} tasks[] = {{"introduce", introduce}, {"open", open_ends}, {"measure", measure}};

static bool obey(void *context, gp_error *error)
{
    struct call *call = context;
    gp_sweeper *sweeper = call->sweeper;
    arena_clear(sweeper->order);
    const json_t *order = json_from_line(sweeper->order, call->text);
    const char *task = json_string_value(json_object_get(order, "do")),
               *release = json_clean_text(sweeper->order, order, "release");
    json_t *settings = json_object_get(order, "settings");
    if (release && !text_equal(release, gp_version()))
        return fail_usage(error, "it runs gpupath %s, and the leader %s", gp_version(), release);
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        if (!text_equal(task, tasks[i].name))
            continue;
        json_t *answer = !settings || start_over(sweeper, settings, error)
                             ? tasks[i].perform(sweeper, order, error)
                             : NULL;
        call->text = answer ? json_line(sweeper->order, json_incref(answer)) : NULL;
        return answer;
    }
    return fail_usage(error, "that is no order of a sweep");
}

const char *gp_sweeper_obey(gp_sweeper *sweeper, const char *order, gp_error *error)
{
    struct call call = {sweeper->arena, sweeper, order};
    return arena_guard(sweeper->arena, obey, &call, error) ? call.text : NULL;
}
