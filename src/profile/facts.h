/* facts.h: what a host is, apart from what it did: small, and open to commands. */
#pragma once
#include "profile/counter.h"
#include "profile/measures.h"
#include "trace/loss.h"

enum { NO_RANK = -1, NOT_SAMPLED = -1, DEVICE_ID_BYTES = 16 };

typedef struct {
    int64_t pid, rank;
    uint32_t order; /* Among the host's processes, by pid, from 0. */
} Process;

typedef struct {
    uint32_t process;
    int64_t tid;
    uint32_t order; /* Among the host's threads, by process and tid, from 0. */
} Thread;

/* A card. */
typedef struct {
    uint8_t id[DEVICE_ID_BYTES];
    int32_t sampled_index; /* Sysman's, or NOT_SAMPLED. */
    uint32_t number;       /* As users see it. */
    uint32_t tile_count;   /* 0 for a card that is not divided. */
    const char *model;     /* Interned, or NULL. */
} Device;

/* Where an operation runs: a tile, or a whole card. */
typedef struct {
    uint32_t device;
    int32_t tile;
    bool is_used;
    double
        baseline_watts; /* Of a tile or undivided card: idle power. Of a divided card: the rest. */
} Place;

/* How far the cards' energy is ahead of a straight line through each sampling window, as the
 * operations in it imply, at even steps of time. Part of the span cache, with the windows. */
typedef struct {
    int64_t start_ns, step_ns;
    VECTOR(int64_t) lead_uj;
} EnergyShape;

/* How the host was traced, as far as the declared events show. */
typedef enum {
    MODE_SAMPLING = 1 << 0,
    MODE_PROFILING = 1 << 1,
    MODE_WAITS = 1 << 2,   /* Not -m minimal. */
    MODE_SETTERS = 1 << 3, /* -m full. */
    MODE_LEVEL_ZERO = 1 << 4,
} TracingMode;

typedef enum { FORM_RAW, FORM_INTERVAL, FORM_AGGREG } TraceForm;

typedef struct {
    char *name;
    TraceForm form;
    unsigned recorded; /* Of Recorded. */
    unsigned mode;     /* Of TracingMode. */
    bool by_babeltrace;
    bool has_unjoined_counters; /* Operations cannot be matched with the cards that were sampled. */
    uint64_t events;
    int64_t begin_ns, end_ns;            /* Of all packets and events; since the epoch, or 0. */
    int64_t first_call_ns, last_call_ns; /* Both 0 if there is none. */
    int64_t wall_uj;                     /* What the cards drew between those two. */
    int64_t covered_ns; /* The part of that time which their counters cover, on average. */
    double fit_squares,
        residual_squares; /* Of the windows' joules above idle, and of their misfit. */
    Losses losses;
    VECTOR(const char *) backends; /* Interned, in order of name. */
    VECTOR(Process) processes;
    VECTOR(Thread) threads;
    VECTOR(Device) devices;
    VECTOR(Place) places;
    VECTOR(Counter) counters;
    EnergyShape shape;
} HostFacts;

/* These return the index of an item, which they add if it is new. Past MAX_DEVICES or MAX_TILES,
 * and for NO_INDEX as the device, the first two return NO_INDEX. */
uint32_t facts_device(HostFacts *facts, const uint8_t id[DEVICE_ID_BYTES]);
uint32_t facts_place(HostFacts *facts, uint32_t device, int32_t tile);

/* Always adds: of counters with one id, facts_finish() keeps the best. */
uint32_t facts_add_counter(HostFacts *facts, CounterId id);
void facts_note_backend(HostFacts *facts, const char *backend);

/* These return NULL if there is none. */
const Place *facts_find_place(const HostFacts *facts, uint32_t device, int32_t tile);
const Counter *facts_find_counter(const HostFacts *facts, CounterKind kind, uint32_t device,
                                  int32_t tile);

/* Whether operations run on this place itself, rather than on its tiles. */
bool place_is_lane(const HostFacts *facts, const Place *place);

/* Whether a counter's joules are part of the host's: a card's, or a tile's where its card has none.
 */
bool counter_is_outermost(const HostFacts *facts, const Counter *counter);

/* Numbers processes, threads and devices, gives each tile its place, and drops idle counters. */
void facts_finish(HostFacts *facts);
void facts_clear(HostFacts *facts);
