/* mpi.c: MPI calls, the bytes of their messages, and ranks. Handles are MPICH's. */
#include "backends/calls.h"
#include "backends/result-names.h"

#include <fnmatch.h>

#define COMM_WORLD UINT32_C(0x44000000)
#define BASIC_TYPE_PREFIX 0x4C
#define FIRST_PAIR_TYPE UINT32_C(0x8C000000)

extern const Backend mpi_backend;

typedef struct {
    IdMap derived; /* (process, handle) to an index of `sizes`. */
    VECTOR(uint64_t) sizes;
} Mpi;

typedef struct {
    Call call;
    Mpi *mpi;
    Field count, type;
    unsigned counts;
} MpiClass;

/* The fields that give the size of a message: the first pair that a call has. */
static const struct {
    const char *call, *count, *type;
} size_fields[] = {
    {"*", "count", "datatype"},
    {"*[sS]catter*", "recvcount", "recvtype"}, /* What is sent matters only at the root. */
    {"*", "sendcount", "sendtype"},
    {"*", "origin_count", "origin_datatype"},
    {"*", "recvcount", "datatype"},
    /* A count for each peer, which the trace does not hold. */
    {"*", "sendcounts", "sendbuf"},
    {"*", "recvcounts", "sendbuf"},
};

/* Calls that have such fields for another purpose. */
static const char *const not_transfers[] = {"*MPI_Status_*", "*MPI_Get_count*",
                                            "*MPI_Get_elements*", "*MPI_T_*"};

static bool find_type_size(const Mpi *mpi, uint32_t process, uint32_t handle, uint64_t *size)
{
    /* MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_LONG_INT, MPI_SHORT_INT and MPI_LONG_DOUBLE_INT. */
    static const uint8_t pair_sizes[] = {8, 12, 12, 6, 20};
    uint32_t derived = id_map_get(&mpi->derived, id_pair(process, handle));
    if (derived != NO_INDEX)
        *size = mpi->sizes.at[derived];
    else if (handle - FIRST_PAIR_TYPE < G_N_ELEMENTS(pair_sizes))
        *size = pair_sizes[handle - FIRST_PAIR_TYPE];
    else if (handle >> 24 == BASIC_TYPE_PREFIX)
        *size = handle >> 8 & 0xFF;
    else
        return false;
    return true;
}

static void on_transfer(void *closure, const Event *event)
{
    const MpiClass *class = closure;
    Track *track = source_track(&class->call.source, event);
    Frame *frame = call_enter(&class->call, track, event);
    int64_t count = event_i64(event, class->count);
    uint64_t size = 0;
    bool is_known = find_type_size(class->mpi, track->process,
                                   (uint32_t)event_u64(event, class->type), &size) &&
                    count >= 0 && !__builtin_mul_overflow((uint64_t)count, size, &frame->bytes);
    frame->counts |= is_known ? class->counts : class->counts & COUNTS_BYTES ? COUNTS_UNSIZED : 0;
}

static void on_type_property(void *closure, const Event *event)
{
    const MpiClass *class = closure;
    Mpi *mpi = class->mpi;
    /* Only the low half of this field is the handle. */
    uint64_t key = id_pair(source_track(&class->call.source, event)->process,
                           (uint32_t)event_u64(event, class->type));
    if (id_map_get(&mpi->derived, key) == NO_INDEX) {
        id_map_set(&mpi->derived, key, (uint32_t)mpi->sizes.length);
        vector_push(mpi->sizes, 0);
    }
    mpi->sizes.at[id_map_get(&mpi->derived, key)] = event_u64(event, class->count);
}

static void on_rank_exit(void *closure, const Event *event)
{
    const MpiClass *class = closure;
    Track *track = source_track(&class->call.source, event);
    const Frame *frame = call_succeeding(&class->call, track, event);
    if (frame && (uint32_t)frame->arguments[0] == COMM_WORLD)
        class->call.source.recorder->profile->facts.processes.at[track->process].rank =
            MAX(NO_RANK, event_i64(event, class->count));
    call_leave(&class->call, track, event);
}

static bool find_size_fields(MpiClass *closure, const EventClass *class)
{
    for (size_t i = 0; i < G_N_ELEMENTS(not_transfers); i++)
        if (fnmatch(not_transfers[i], call_name(&closure->call), 0) == 0)
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(size_fields); i++) {
        closure->count = event_class_number(class, size_fields[i].count);
        closure->type = event_class_number(class, size_fields[i].type);
        if (!field_exists(closure->count) || !field_exists(closure->type) ||
            fnmatch(size_fields[i].call, call_name(&closure->call), 0) != 0)
            continue;
        if (g_str_has_suffix(size_fields[i].count, "counts"))
            closure->type = (Field){0};
        closure->counts = backend_traffic_counts(&mpi_backend, call_name(&closure->call));
        return true;
    }
    return false;
}

static Binding bind(void *state, Loader *loader, const EventClass *class, const char *name)
{
    MpiClass closure = {.mpi = state};
    if (g_str_equal(name, "property")) {
        closure.call.source = loader_source(loader, class);
        closure.count = event_class_number(class, "size");
        closure.type = event_class_number(class, "datatype");
        return call_bind_with(loader, on_type_property, &closure, sizeof closure);
    }
    CallEdge edge = call_describe(&closure.call, loader, &mpi_backend, class, name);
    if (edge == NOT_A_CALL)
        return (Binding){0};
    if (g_str_has_suffix(call_name(&closure.call), "MPI_Comm_rank")) {
        if (edge == CALL_ENTRY)
            return call_bind_keeping(loader, &closure.call, class,
                                     (const char *const[]){"comm", NULL});
        closure.count = event_class_number(class, "rank_val");
        if (field_exists(closure.count))
            return call_bind_with(loader, on_rank_exit, &closure, sizeof closure);
    }
    if (edge == CALL_ENTRY && find_size_fields(&closure, class))
        return call_bind_with(loader, on_transfer, &closure, sizeof closure);
    return call_bind(loader, &closure.call);
}

static void clear(void *state)
{
    Mpi *mpi = state;
    id_map_clear(&mpi->derived);
    vector_free(mpi->sizes);
}

const Backend mpi_backend = {
    .name = "mpi",
    .saved_id = 7,
    .level = 3,
    .providers = (const char *const[]){"lttng_ust_mpi", "lttng_ust_mpi_type", NULL},
    .result_fields = {"mpiResult"},
    .result_name = mpi_result_name,
    .moves_nothing = (const char *const[]){"*_init", "*_init_c", "*MPI_Reduce_local*", NULL},
    .call_roles = (const RoleRule[]){{"*MPI_Init*", ROLE_STARTUP},
                                     {"*MPI_Finalize*", ROLE_STARTUP},
                                     {"*MPI_Session_init", ROLE_STARTUP},
                                     {"*MPI_Wti*", ROLE_CALL},
                                     {"*MPI_Type_*", ROLE_CALL},
                                     {"*MPI_Comm_rank", ROLE_CALL},
                                     {"*MPI_Comm_size", ROLE_CALL},
                                     {"*", ROLE_MESSAGE},
                                     {0}},
    .state_size = sizeof(Mpi),
    .bind = bind,
    .clear = clear,
};
