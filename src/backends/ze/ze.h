/* ze.h: what the files of the Level Zero back end share. */
#pragma once
#include "backends/rules.h"
#include "backends/ze/clock.h"
#include "backends/ze/memory.h"

extern const Backend ze_backend;

typedef struct {
    uint32_t place; /* NO_INDEX if its properties are lost. */
    DeviceClock clock;
} ZeDevice;

typedef struct {
    uint32_t function;
    Launch launch;
} ZeKernel;

/* An append, from which come as many operations as its list is executed. */
typedef struct {
    Operation operation; /* With NO_INDEX as its function if it only signals an event. */
    uint32_t device;     /* Among the process's, or NO_INDEX. */
    uint32_t slot;       /* Of its event. */
} ZeCommand;

typedef struct {
    uint32_t device;
    bool is_immediate;
    VECTOR(ZeCommand) commands;
} ZeList;

/* A submitted command that waits for its result. */
typedef struct {
    ZeCommand command;
    ClockPair anchor; /* The device's latest when it was submitted. */
} ZePending;

/* What is known of one event handle. */
typedef struct {
    VECTOR(ZePending) pending; /* A queue, from `first`. */
    size_t first;
    uint32_t last_cell; /* Of its last result; the next is likely to go there too. */
    /* Commands of a regular list, for traces that omit executions; they take results in turn. */
    VECTOR(ZeCommand) resident;
    uint32_t resident_list;
    size_t resident_results;
    bool passed_over; /* A command was given up as untimed, and none has been submitted since. */
    uint64_t last_start, last_end;
} ZeSlot;

/* Handles are per process. Each map gives an index into the vector after it. */
typedef struct {
    IdMap device_index, list_index, kernel_index, slot_index;
    VECTOR(ZeDevice) devices;
    VECTOR(ZeList) lists;
    VECTOR(ZeKernel) kernels;
    VECTOR(ZeSlot) slots;
    MemoryMap memory;
} ZeProcess;

/* The append that a thread is in. */
typedef struct {
    ZeCommand command;
    uint32_t list;
    uint64_t token;         /* Of its frame; 0 once it is taken. */
    MemoryKind probed_kind; /* From memory_info_properties, for the range that follows. */
} ZeThread;

typedef struct {
    Loader *loader;
    VECTOR(ZeProcess) processes;
    VECTOR(ZeThread) threads;
    bool has_guessed; /* A result was matched as the first tracers would have it. */
    bool has_kernels, has_timed_kernels, has_zeroed_structs;
} Ze;

static ALWAYS_INLINE Ze *ze_of(const RuleClass *class)
{
    return class->state;
}

static ALWAYS_INLINE ZeProcess *ze_process(Ze *ze, const Track *track)
{
    vector_extend(ze->processes, track->process + 1);
    return &ze->processes.at[track->process];
}

static ALWAYS_INLINE ZeThread *ze_thread(Ze *ze, const Track *track)
{
    vector_extend(ze->threads, track->thread + 1);
    return &ze->threads.at[track->thread];
}

/* Yields the index of the item for a handle, which it adds zeroed if it is new. */
#define ZE_FIND_OR_ADD(index, items, handle)             \
    __extension__({                                      \
        uint64_t handle_ = (handle);                     \
        uint32_t found_ = id_map_get(&(index), handle_); \
        if (G_UNLIKELY(found_ == NO_INDEX)) {            \
            found_ = (uint32_t)(items).length;           \
            id_map_set(&(index), handle_, found_);       \
            vector_extend(items, (size_t)found_ + 1);    \
        }                                                \
        found_;                                          \
    })

/* Each ends with a NULL pattern. */
extern const EventRule ze_object_rules[], ze_result_rules[];

/* Binds an entry that has the fields of an append; else returns no handler. */
Binding ze_bind_append(Ze *ze, const Call *call, const EventClass *class);

/* Gives up the commands that still wait for results. */
void ze_abandon_pending(Ze *ze);

/* Returns the card with this UUID, whose last byte is 0 for a card and the tile + 1 for a tile.
 * Sets `tile`. */
uint32_t ze_device_of_uuid(HostFacts *facts, const uint8_t uuid[DEVICE_ID_BYTES], int32_t *tile);

/* Returns NULL for a code that we do not know. */
const char *ze_result_name(int32_t result);
