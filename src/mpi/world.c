#include "mpi/world.h"

#include "cli/cli.h"
#include "mpi/duties.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* MPI's own waits spin, and would take a CPU from the measurement. */
#define POLLS_BEFORE_SLEEP 64
#define SLEEP_NANOSECONDS 2000000

#define SECONDS_TO_SEND 2
#define SECONDS_TO_RECEIVE 30
#define SECONDS_TO_LEAVE 15
#define SECONDS_TO_FINALIZE 120

static struct {
    int rank, size;
    bool *is_lost; /* on rank 0 */
    bool is_unsound;
    int output; /* the real standard output */
    volatile sig_atomic_t status;
} world;

double world_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int world_size(void)
{
    return world.size;
}

void *world_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        fprintf(stderr, "%s: rank %d is out of memory\n", program.name, world.rank);
        MPI_Abort(MPI_COMM_WORLD, EXIT_USAGE);
        _exit(EXIT_USAGE);
    }
    return memory;
}

void world_abandon(MPI_Request *request)
{
    world.is_unsound = true;
    if (*request != MPI_REQUEST_NULL)
        MPI_Request_free(request);
}

/* UCX logs to standard output, which would spoil the report. */
static void hand_output_to(int descriptor)
{
    fflush(stdout);
    dup2(descriptor, STDOUT_FILENO);
}

static void rest(unsigned *polls)
{
    if (++*polls > POLLS_BEFORE_SLEEP)
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
}

static bool ends_by(MPI_Request *request, double deadline)
{
    int is_done = false;
    for (unsigned polls = 0; MPI_Test(request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS;
         rest(&polls))
        if (is_done || world_time() >= deadline)
            return is_done;
    return false;
}

/* A letter, and then the bytes. */
struct parcel {
    char *bytes;
    int size;
    MPI_Request request;
};

static void post(struct parcel *parcel, int rank, int tag, char letter, const char *bytes,
                 size_t size)
{
    size = size < INT_MAX ? size : 0;
    *parcel = (struct parcel){world_allocate(size + 1, 1), (int)size + 1, MPI_REQUEST_NULL};
    parcel->bytes[0] = letter;
    memcpy(parcel->bytes + 1, bytes, size);
    MPI_Isend(parcel->bytes, parcel->size, MPI_CHAR, rank, tag, MPI_COMM_WORLD, &parcel->request);
}

/* MPI may yet touch the bytes of one that has not ended, so those are never freed. */
static void settle(struct parcel *parcel, double deadline)
{
    if (ends_by(&parcel->request, deadline))
        return;
    world_abandon(&parcel->request);
    parcel->bytes = NULL;
}

/* False if none is waiting. The bytes are NULL if it broke off. */
static bool collect(int from, int tag, struct parcel *parcel, int *sender)
{
    MPI_Status status;
    int is_waiting = false;
    if (MPI_Iprobe(from, tag, MPI_COMM_WORLD, &is_waiting, &status) != MPI_SUCCESS || !is_waiting)
        return false;
    *sender = status.MPI_SOURCE;
    *parcel = (struct parcel){.request = MPI_REQUEST_NULL};
    MPI_Get_count(&status, MPI_CHAR, &parcel->size);
    parcel->bytes = world_allocate((size_t)parcel->size + 2, 1);
    MPI_Irecv(parcel->bytes, parcel->size, MPI_CHAR, *sender, tag, MPI_COMM_WORLD,
              &parcel->request);
    settle(parcel, world_time() + SECONDS_TO_RECEIVE);
    return true;
}

static struct answer perform(enum duty duty, const char *order)
{
    return duty == DUTY_LEAVE ? (struct answer){world.is_unsound, "", 0} : do_duty(duty, order);
}

static void serve(void)
{
    enum duty duty = DUTY_NAME;
    for (unsigned polls = 0; duty != DUTY_LEAVE; rest(&polls)) {
        struct parcel order, reply;
        if (!collect(0, TAG_ORDER, &order, &(int){0}) || !order.bytes)
            continue;
        duty = (enum duty)order.bytes[0];
        struct answer answer = perform(duty, order.bytes + 1);
        post(&reply, 0, TAG_ANSWER, answer.has_failed ? '-' : '+', answer.bytes, answer.size);
        settle(&reply, INFINITY);
        free(reply.bytes);
        free(order.bytes);
        polls = 0;
    }
}

static void hear_answers(const struct canvass *canvass, bool *is_awaited, size_t awaited,
                         double deadline)
{
    for (unsigned polls = 0; awaited; rest(&polls)) {
        struct parcel reply;
        int rank;
        /* Rank 0's own part may have outlasted the deadline, and a probe shows only what has come.
         */
        if (!collect(MPI_ANY_SOURCE, TAG_ANSWER, &reply, &rank)) {
            if (polls > POLLS_BEFORE_SLEEP && world_time() >= deadline)
                return;
            continue;
        }
        if (reply.bytes && reply.size && is_awaited[rank]) {
            is_awaited[rank] = false;
            awaited--;
            canvass->hear(
                canvass->context, rank,
                (struct answer){*reply.bytes == '-', reply.bytes + 1, (size_t)reply.size - 1});
        }
        free(reply.bytes);
        polls = 0;
    }
}

static void give_up_leading(int signal_number)
{
    static const char message[] = "gpupath-mpi: rank 0's own node hangs, so nothing can go on\n";
    (void)signal_number;
    ssize_t ignored = write(STDERR_FILENO, message, sizeof message - 1);
    (void)ignored;
    _exit(GP_OUTCOME_FAILED);
}

/* Nobody else watches rank 0. */
static struct answer perform_within(double seconds, enum duty duty, const char *order)
{
    signal(SIGALRM, give_up_leading);
    alarm((unsigned)ceil(seconds));
    struct answer answer = perform(duty, order);
    alarm(0);
    return answer;
}

static const char *order_of(const struct canvass *canvass, int rank)
{
    return world.is_lost[rank]  ? NULL
           : canvass->order_for ? canvass->order_for(canvass->context, rank)
                                : "";
}

void world_canvass(const struct canvass *canvass)
{
    struct parcel *orders = world_allocate((size_t)world.size, sizeof *orders);
    bool *is_awaited = world_allocate((size_t)world.size, sizeof *is_awaited);
    size_t awaited = 0;
    hand_output_to(STDERR_FILENO);
    for (int rank = 1; rank < world.size; rank++) {
        const char *order = order_of(canvass, rank);
        if (order)
            post(&orders[rank], rank, TAG_ORDER, (char)canvass->duty, order, strlen(order));
        awaited += is_awaited[rank] = order != NULL;
    }
    /* Orders move only inside MPI's calls, so they must be out before our own work starts. */
    double sent_by = world_time() + SECONDS_TO_SEND;
    for (int rank = 1; rank < world.size; rank++)
        if (is_awaited[rank])
            ends_by(&orders[rank].request, sent_by);
    double deadline = world_time() + canvass->patience;
    const char *own = order_of(canvass, 0);
    if (own)
        canvass->hear(canvass->context, 0, perform_within(canvass->patience, canvass->duty, own));
    hear_answers(canvass, is_awaited, awaited, deadline);
    for (int rank = 1; rank < world.size; rank++) {
        world.is_lost[rank] |= is_awaited[rank];
        world.is_unsound |= is_awaited[rank];
        if (orders[rank].bytes)
            settle(&orders[rank], is_awaited[rank] ? 0 : world_time() + SECONDS_TO_SEND);
        free(orders[rank].bytes);
    }
    free(orders);
    free(is_awaited);
    hand_output_to(world.output);
}

static void exit_at_once(int signal_number)
{
    (void)signal_number;
    _exit(world.status);
}

static void finalize(void)
{
    signal(SIGALRM, exit_at_once);
    alarm(SECONDS_TO_FINALIZE);
    MPI_Finalize();
    duties_end();
}

void world_join(int *argc, char ***argv)
{
    raise_limits();
    world.output = dup(STDOUT_FILENO);
    hand_output_to(STDERR_FILENO);
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.size);
    if (world.rank) {
        serve();
        finalize();
        exit(EXIT_SUCCESS);
    }
    world.is_lost = world_allocate((size_t)world.size, sizeof *world.is_lost);
    hand_output_to(world.output);
}

static void hear_farewell(void *context, int rank, struct answer answer)
{
    (void)context;
    (void)rank;
    world.is_unsound |= answer.has_failed;
}

int world_leave(int status)
{
    world.status = status;
    if (!world.is_unsound)
        world_canvass(&(struct canvass){DUTY_LEAVE, SECONDS_TO_LEAVE, .hear = hear_farewell});
    free(world.is_lost);
    hand_output_to(STDERR_FILENO);
    if (world.is_unsound) {
        fprintf(stderr, "%s: a rank or a message hangs, so the job is ended by force\n",
                program.name);
        /* The launcher has yet to pass the report on. */
        sleep(1);
        signal(SIGALRM, exit_at_once);
        alarm(SECONDS_TO_LEAVE);
        MPI_Abort(MPI_COMM_WORLD, status);
    }
    finalize();
    return status;
}
