/* saved.h: what the files of the back end for iprof's saved forms share.
 * Records come in no useful order and from several traces, so most work waits for the last. */
#pragma once
#include "backends/cxi.h"
#include "backends/submissions.h"

enum { SAVED_ZE = 1, SAVED_OPENCL = 2, SAVED_CUDA = 3, SAVED_ITT = 9, SAVED_ID_LIMIT = 32 };

/* A host call of the interval form. */
typedef struct {
    int64_t start_ns, end_ns;
    uint32_t thread, function;
    uint32_t order : 31; /* In the trace. */
    uint32_t failed : 1;
} SavedCall;

/* What the saved forms call a device. The meaning of its two numbers depends on the back end. */
typedef struct {
    uint64_t did, sdid;
    uint32_t process;
    unsigned backend;
    uint32_t place; /* Set by saved_place_devices(). */
} SavedDevice;

typedef struct {
    int64_t start_ns, duration_ns;
    uint32_t thread, function, device;
    uint32_t calls_before;
    Launch launch;
    bool is_timed;
} SavedOperation;

/* Traffic, which belongs to the operation of its name or else to the call. */
typedef struct {
    int64_t time_ns;
    uint64_t bytes;
    uint32_t thread, call, operation; /* The last two are functions. */
    uint32_t next;                    /* With the same owner and name, or NO_INDEX. */
    uint8_t counts;                   /* 0 once it is taken. */
    bool is_of_process;               /* Its thread is not the submitter. */
} SavedTransfer;

/* A row of the aggreg form. */
typedef struct {
    uint64_t count, total, least, most;
    uint32_t thread, device;
    unsigned backend;
    char *name;
} SavedTotal;

/* A counter of a card. Each of its samples holds until the next. */
typedef struct {
    Counter counter; /* Until it joins the facts, its device is an index of `cards`. */
    int64_t sampled_ns, window_ns; /* The latest sample, and the time since the one before. */
    double watts;
} SavedSeries;

typedef struct {
    uint64_t hash; /* FNV-1a of its UUID. */
    int32_t sampled_index;
    uint32_t device; /* Set by saved_place_devices(). */
    int64_t period_ns;
    bool is_divided, is_joined;
} SampledCard;

typedef struct {
    Loader *loader;
    HostFacts *facts;
    int64_t begin_ns, end_ns;
    const char *backend_names[SAVED_ID_LIMIT]; /* Interned. */
    VECTOR(uint8_t) traffic_counts;            /* By function; 0 until needed. */
    VECTOR(uint32_t) process_backends;         /* By process: a bit for each that it called. */

    VECTOR(SavedCall) calls;
    VECTOR(SavedOperation) operations;
    VECTOR(SavedTransfer) transfers;
    VECTOR(SavedTotal) device_totals, traffic_totals;

    IdMap device_index;
    VECTOR(SavedDevice) devices;

    VECTOR(SampledCard) cards;
    IdMap series_index, cxi_index;
    VECTOR(SavedSeries) series;
    int64_t last_sample_ns;
} Saved;

/* Each ends with a NULL pattern. */
extern const EventRule saved_interval_rules[], saved_aggreg_rules[];

/* Returns the function for a saved name. `backend` is a saved id, which may be unknown. */
uint32_t saved_function(Saved *saved, unsigned backend, Kind kind, Bytes name);

unsigned saved_traffic_counts(Saved *saved, unsigned backend, uint32_t function);

/* Reads a `backend` field; 0 stands for all that are out of range. */
static inline unsigned saved_backend_id(uint64_t field)
{
    return field < SAVED_ID_LIMIT ? (unsigned)field : 0;
}

/* Returns false, and notes the loss, for times that cannot be true. */
bool saved_cover(Saved *saved, uint64_t start_ns, uint64_t duration_ns);

static inline uint32_t saved_root(const Saved *saved, uint32_t thread)
{
    return saved->loader->recorder->tracks.at[thread]->stack->cell;
}

static inline uint32_t saved_process(const Saved *saved, uint32_t thread)
{
    return saved->facts->threads.at[thread].process;
}

/* devices.c */
uint32_t saved_device(Saved *saved, SavedDevice device);
void saved_place_devices(Saved *saved);

/* samples.c */
Binding saved_bind_sample(Saved *saved, const EventClass *class, const char *name);
void saved_finish_samples(Saved *saved);

/* wraps.c */
void saved_undo_wraps(Saved *saved);

void saved_finish_interval(Saved *saved);

/* Tells from which back end each device is, which the form leaves out. */
void saved_prepare_aggreg(Saved *saved);
void saved_finish_aggreg(Saved *saved);
