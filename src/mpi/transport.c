#include "mpi/transport.h"

#include <mpi.h>

/* MPI counts in int. */
enum { PIECE_BYTES = 1 << 30 };

/* MPI's own waits spin, which takes a core from the threads and ranks that still work. Each sleep
 * is a small part of the wait so far, and so adds little to it. */
static void sleep_until_done(MPI_Request *request)
{
    enum { LEAST_US = 20, MOST_US = 10000, SHARE = 16 };
    int64_t start_us = g_get_monotonic_time();
    int is_done = 0;
    while (MPI_Request_get_status(*request, &is_done, MPI_STATUS_IGNORE), !is_done) {
        int64_t waited_us = g_get_monotonic_time() - start_us;
        g_usleep((gulong)CLAMP(waited_us / SHARE, LEAST_US, MOST_US));
    }
}

/* The two ranks sleep until they meet over the size; the bytes then go at full speed. */
static void send_message(unsigned rank, GBytes *message)
{
    const char *bytes = g_bytes_get_data(message, NULL);
    uint64_t size = g_bytes_get_size(message);
    MPI_Request request;
    MPI_Issend(&size, 1, MPI_UINT64_T, (int)rank, 0, MPI_COMM_WORLD, &request);
    sleep_until_done(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (uint64_t at = 0; at < size; at += PIECE_BYTES)
        MPI_Send(bytes + at, (int)MIN(size - at, PIECE_BYTES), MPI_BYTE, (int)rank, 0,
                 MPI_COMM_WORLD);
}

static GBytes *receive_message(unsigned rank)
{
    uint64_t size = 0;
    MPI_Request request;
    MPI_Irecv(&size, 1, MPI_UINT64_T, (int)rank, 0, MPI_COMM_WORLD, &request);
    sleep_until_done(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    char *bytes = g_malloc(size);
    for (uint64_t at = 0; at < size; at += PIECE_BYTES)
        MPI_Recv(bytes + at, (int)MIN(size - at, PIECE_BYTES), MPI_BYTE, (int)rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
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
