#include "transfer/stage.h"

#include <string.h>

/* A ring that nobody looks at need only be large enough to spread the NIC's accesses. */
#define PLAIN_RING_BYTES HUGE_PAGE_BYTES

/* Messages that are next to each other in the ring. */
struct span {
    uint64_t first, count;
    size_t offset, bytes;
};

static bool copies_to_host(const struct stage_setup *setup)
{
    return setup->route == ROUTE_BOUNCE || setup->route == ROUTE_PINNED;
}

bool stage_handles_messages(const struct stage_setup *setup)
{
    return setup->plan->verify || copies_to_host(setup) ||
           (setup->plan->latency && setup->gpu && !setup->is_source);
}

static uint64_t slots_for(const struct stage_setup *setup)
{
    const struct plan *plan = setup->plan;
    if (stage_handles_messages(setup) || setup->needs_every_slot)
        return setup->window;
    return plan->size > PLAIN_RING_BYTES ? 1 : least_of(plan->depth, PLAIN_RING_BYTES / plan->size);
}

uint64_t stage_footprint(const struct stage_setup *setup)
{
    size_t bytes = slots_for(setup) * setup->plan->size;
    uint64_t host_buffers = (uint64_t)(setup->route != ROUTE_DIRECT) +
                            (setup->route == ROUTE_BOUNCE) +
                            (setup->gpu && (setup->plan->verify || setup->needs_payload));
    return host_buffers * pages_size(bytes) + (setup->gpu ? gpu_allocation_size(bytes) : 0);
}

static bool pinned_pages(struct arena *arena, const struct stage *stage, char **pages,
                         gp_error *error)
{
    size_t bytes = stage->ring.slots * stage->ring.size;
    *pages = pages_new(arena, bytes, &stage->setup.locality, error);
    return *pages && gpu_pin(arena, stage->setup.gpu, *pages, pages_size(bytes), error);
}

static bool wants_payload(const struct stage_setup *setup)
{
    return setup->needs_payload && setup->is_source && !setup->plan->verify;
}

static bool open_gpu_side(struct arena *arena, struct stage *stage, gp_error *error)
{
    const struct stage_setup *setup = &stage->setup;
    const struct gpu *gpu = setup->gpu;
    size_t bytes = stage->ring.slots * stage->ring.size;
    char *payload = NULL;
    if (!gpu_enter(gpu, error) || !gpu_allocate(arena, gpu, bytes, &stage->device, error) ||
        (copies_to_host(setup) && !pinned_pages(arena, stage, &stage->pinned, error)) ||
        (setup->plan->verify && !pinned_pages(arena, stage, &stage->witness, error)) ||
        (wants_payload(setup) && !pinned_pages(arena, stage, &payload, error)))
        return false;
    for (size_t i = 0; stage->handles_messages && i < MOST_COPIES; i++)
        if (!gpu_marker_new(arena, gpu, &stage->copies[i].marker, error))
            return false;
    /* Made last, so that it is drained before the buffers go. */
    if (!gpu_queue_new(arena, gpu, &stage->queue, error))
        return false;
    /* A GPU hands out memory as its last user left it, and a peer may read all of it. */
    gpu_status status = gpu->calls.fill(stage->device, 0, gpu_allocation_size(bytes), stage->queue);
    if (!status && setup->plan->verify && !setup->is_source)
        status = gpu->calls.fill(stage->device, POISON, bytes, stage->queue);
    if (!status && payload) {
        pattern_fill(&setup->pattern, 0, payload, bytes);
        status = gpu->calls.copy_in(stage->device, payload, bytes, stage->queue);
    }
    return gpu_did(gpu, "clear memory", status ? status : gpu->calls.queue_wait(stage->queue),
                   error);
}

bool stage_open(struct arena *arena, struct stage *stage, struct stage_setup setup, gp_error *error)
{
    struct ring *ring = &stage->ring;
    *stage = (struct stage){setup,
                            {.slots = slots_for(&setup), .size = setup.plan->size},
                            .handles_messages = stage_handles_messages(&setup)};
    if (setup.gpu && !open_gpu_side(arena, stage, error))
        return false;
    if (setup.route == ROUTE_DIRECT) {
        ring->gpu = setup.gpu;
        ring->address = stage->device;
        return true;
    }
    size_t bytes = ring->slots * ring->size;
    ring->host = setup.route == ROUTE_PINNED ? stage->pinned
                                             : pages_new(arena, bytes, &setup.locality, error);
    ring->address = (uintptr_t)ring->host;
    if (ring->host && setup.plan->verify && !setup.is_source)
        memset(ring->host, POISON, bytes);
    if (ring->host && wants_payload(&setup))
        pattern_fill(&setup.pattern, 0, ring->host, bytes);
    return ring->host != NULL;
}

static struct span span_of(const struct stage *stage, uint64_t first, uint64_t count)
{
    const struct ring *ring = &stage->ring;
    return (struct span){first, count, first % ring->slots * ring->size, count * ring->size};
}

static void make_messages(const struct stage *stage, struct span span, char *buffer)
{
    size_t size = stage->ring.size;
    for (uint64_t i = 0; i < span.count; i++)
        pattern_fill(&stage->setup.pattern,
                     walk_block(&stage->setup.pattern.walk, span.first + i) * size,
                     buffer + span.offset + i * size, size);
}

static bool check_messages(struct stage *stage, struct span span, const char *buffer,
                           gp_error *error)
{
    size_t size = stage->ring.size;
    for (uint64_t i = 0; !stage->found_wrong_byte && i < span.count; i++)
        stage->found_wrong_byte = !pattern_check(
            &stage->setup.pattern, walk_block(&stage->setup.pattern.walk, span.first + i) * size,
            buffer + span.offset + i * size, size, error);
    return !stage->found_wrong_byte;
}

static gpu_status start_sending(struct stage *stage, struct span span)
{
    const struct gpu_calls *calls = &stage->setup.gpu->calls;
    gpu_address device = stage->device + span.offset;
    gpu_status status = 0;
    if (stage->witness) {
        make_messages(stage, span, stage->witness);
        status = calls->copy_in(device, stage->witness + span.offset, span.bytes, stage->queue);
    }
    if (stage->pinned && !status)
        status = calls->copy_out(stage->pinned + span.offset, device, span.bytes, stage->queue);
    return status;
}

static gpu_status start_receiving(struct stage *stage, struct span span)
{
    const struct gpu *gpu = stage->setup.gpu;
    gpu_address device = stage->device + span.offset;
    gpu_status status = 0;
    if (stage->setup.route == ROUTE_BOUNCE)
        memcpy(stage->pinned + span.offset, stage->ring.host + span.offset, span.bytes);
    if (stage->pinned)
        status = gpu->calls.copy_in(device, stage->pinned + span.offset, span.bytes, stage->queue);
    else if (gpu->ordering == ORDERED_BY_FLUSH)
        status = gpu->vendor->flush(gpu);
    if (stage->witness && !status)
        status =
            gpu->calls.copy_out(stage->witness + span.offset, device, span.bytes, stage->queue);
    if (stage->witness && !status)
        status = gpu->calls.fill(device, POISON, span.bytes, stage->queue);
    return status;
}

/* What the CPU does once the GPU, if any, is done with the messages. */
static bool finish_span(struct stage *stage, struct span span, gp_error *error)
{
    char *host = stage->ring.host;
    if (stage->setup.is_source && stage->setup.route == ROUTE_BOUNCE) {
        memcpy(host + span.offset, stage->pinned + span.offset, span.bytes);
    } else if (stage->setup.is_source && !stage->setup.gpu) {
        make_messages(stage, span, host);
    } else if (!stage->setup.is_source && stage->setup.plan->verify) {
        if (!check_messages(stage, span, stage->witness ? stage->witness : host, error))
            return false;
        if (host)
            memset(host + span.offset, POISON, span.bytes);
    }
    stage->finished += span.count;
    return true;
}

static bool start_span(struct stage *stage, struct span span, gp_error *error)
{
    const struct gpu *gpu = stage->setup.gpu;
    stage->started += span.count;
    if (!gpu)
        return finish_span(stage, span, error);
    gpu_status status =
        stage->setup.is_source ? start_sending(stage, span) : start_receiving(stage, span);
    if (!status && !stage->pinned && !stage->witness)
        return finish_span(stage, span, error);
    unsigned copy = stage->copies_started++ % MOST_COPIES;
    stage->copies[copy].end = stage->started;
    return gpu_did(gpu, "copy",
                   status ? status : gpu->calls.mark(stage->copies[copy].marker, stage->queue),
                   error);
}

static bool finish_oldest_copy(struct stage *stage, gp_error *error)
{
    const struct gpu *gpu = stage->setup.gpu;
    unsigned copy = stage->copies_finished % MOST_COPIES;
    gpu_status status = gpu->calls.marker_poll(stage->copies[copy].marker);
    if (status)
        return status == GPU_NOT_READY || gpu_did(gpu, "copy", status, error);
    stage->copies_finished++;
    return finish_span(
        stage, span_of(stage, stage->finished, stage->copies[copy].end - stage->finished), error);
}

bool stage_advance(struct stage *stage, uint64_t completed, uint64_t limit, gp_error *error)
{
    const struct plan *plan = stage->setup.plan;
    uint64_t window = stage->setup.window;
    uint64_t target = stage->setup.is_source ? least_of(completed + window, limit) : completed;
    if (!stage->handles_messages) {
        stage->started = stage->finished = target;
        return true;
    }
    while (stage->started < target &&
           stage->copies_started - stage->copies_finished < MOST_COPIES) {
        uint64_t batch = least_of(plan_batch(plan), window - stage->started % window);
        uint64_t count = least_of(batch, target - stage->started);
        if (count < batch && target < limit)
            break;
        if (!start_span(stage, span_of(stage, stage->started, count), error))
            return false;
    }
    return !stage_is_busy(stage) || finish_oldest_copy(stage, error);
}
