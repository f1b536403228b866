#include "mpi/transport.h"

#include <mpi.h>

enum {
    PIECE_BYTES = 1 << 30, /* MPI counts in int. */
    SHORTEST_SLEEP_US = 20,
    LONGEST_SLEEP_US = 10000,
};

/* MPI's own waits spin, which takes a core from the threads and ranks that still work. Each sleep
 * is a small part of the wait so far, and so adds little to it. */
static void sleep_until_done(MPI_Request request, int64_t longest_us)
{
    int64_t start_us = g_get_monotonic_time();
    int is_done = 0;
    while (MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE), !is_done) {
        int64_t share_us = (g_get_monotonic_time() - start_us) / 16;
        g_usleep((gulong)CLAMP(share_us, SHORTEST_SLEEP_US, longest_us));
    }
}

typedef enum { SEND, RECEIVE } Direction;

static void transfer(Direction direction, unsigned rank, void *bytes, uint64_t size,
                     int64_t longest_sleep_us)
{
    for (uint64_t at = 0; at < size; at += PIECE_BYTES) {
        int count = (int)MIN(size - at, PIECE_BYTES);
        MPI_Request request;
        if (direction == SEND)
            MPI_Issend((char *)bytes + at, count, MPI_BYTE, (int)rank, 0, MPI_COMM_WORLD, &request);
        else
            MPI_Irecv((char *)bytes + at, count, MPI_BYTE, (int)rank, 0, MPI_COMM_WORLD, &request);
        sleep_until_done(request, longest_sleep_us);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* Two ranks may wait long to meet over the size. The bytes then move only as fast as both poll. */
static void send_message(unsigned rank, GBytes *message)
{
    uint64_t size = g_bytes_get_size(message);
    transfer(SEND, rank, &size, sizeof size, LONGEST_SLEEP_US);
    transfer(SEND, rank, (void *)g_bytes_get_data(message, NULL), size, SHORTEST_SLEEP_US);
}

static GBytes *receive_message(unsigned rank)
{
    uint64_t size = 0;
    transfer(RECEIVE, rank, &size, sizeof size, LONGEST_SLEEP_US);
    void *bytes = g_malloc(size);
    transfer(RECEIVE, rank, bytes, size, SHORTEST_SLEEP_US);
    return g_bytes_new_take(bytes, size);
}

Transport transport_start(int *argc, char ***argv, unsigned *neighbours)
{
    int provided = 0;
    int rank = 0;
    int size = 0;
    int node_size = 0;
    MPI_Comm node;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &node_size);
    MPI_Comm_free(&node);
    *neighbours = (unsigned)node_size;
    return (Transport){(unsigned)rank, (unsigned)size, send_message, receive_message};
}

void transport_stop(void)
{
    MPI_Finalize();
}
