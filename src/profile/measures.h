/* measures.h: the integers from which every metric is computed.
 * They merge by addition or by maximum, so any order of merging gives the same digits. */
#pragma once
#include "base/histogram.h"

typedef enum {
    SUM_CALLS,
    SUM_HOST_NS,
    SUM_FINISHED, /* Calls with a known whole duration, and the sum of those. */
    SUM_FINISHED_NS,
    MOST_NS,
    LEAST_NS_INVERTED, /* The complement, so that 0 is "none" and merging takes the maximum. */
    SUM_DEVICE_NS,
    SUM_ERRORS,
    SUM_BYTES,
    SUM_UNSIZED,   /* Calls that moved an unknown number of bytes. */
    SUM_TRANSFERS, /* What iprof lists as traffic, which need not move anything, and its bytes. */
    SUM_TRAFFIC,
    MOST_BYTES,
    LEAST_BYTES_INVERTED,
    SUM_OPEN,    /* Frames still open when the trace ended. */
    SUM_UNTIMED, /* Operations that never gave a result. They are not among the calls. */
    SUM_QUEUE_NS,
    SUM_ENERGY_UJ,
    SUM_DYNAMIC_UJ,
    SUM_ENERGY_ERROR_UJ,
    SUM_COVERED_NS, /* Device time that energy counters cover. */
    SUM_REST_NS,    /* The tile or card time of <idle> and <card>. */
    SUM_MEAN_NW,    /* Energy over all the time that its card was sampled. */
    SUM_CPU_UJ,
    SUM_CYCLES, /* Of the device's clock, and the time in which they were counted. */
    SUM_CLOCKED_NS,
    SUM_IDLE_NS,
    SUM_IDLE_UJ,
    SUM_STALL_NS,   /* Host time in which no operation of the process ran. */
    SUM_BUSY_NS,    /* Tile time; overlapping operations count once. */
    SUM_EXPOSED_NS, /* Device time that no other work of the process hid. */
    /* The rest belong to one node of a tree, and are not sums over its children. */
    NODE_CAPACITY_NS, /* Tile time available. */
    NODE_WALL_UJ,
    NODE_WALL_NS,
    MEASURE_COUNT,
} Measure;

/* What a trace can tell. A metric that was not recorded is absent, never zero. */
typedef enum {
    RECORDED_NESTING = 1 << 0,
    RECORDED_TIMES = 1 << 1, /* Of day, not only durations. */
    RECORDED_DEVICE = 1 << 2,
    RECORDED_SUBMISSION = 1 << 3,
    RECORDED_ENERGY = 1 << 4,
    RECORDED_FREQUENCY = 1 << 5,
    RECORDED_CPU_ENERGY = 1 << 6,
    RECORDED_ERRORS = 1 << 7, /* A call failed. */
    RECORDED_SPANS = 1 << 8,  /* Single calls can be read again, as they cannot from a snapshot. */
    /* Only in a tree: a snapshot cannot give this node's wall. Once finished, only of the root. */
    WALL_IS_UNKNOWN = 1 << 30,
} Recorded;

typedef struct {
    uint64_t of[MEASURE_COUNT]; /* Unsigned so that sums wrap; read them with measure(). */
    Histogram *durations;       /* Owned; NULL unless asked for. */
    unsigned recorded;
} Measures;

static inline int64_t measure(const Measures *measures, Measure which)
{
    return (int64_t)measures->of[which];
}

static ALWAYS_INLINE void measure_add(Measures *measures, Measure which, int64_t amount)
{
    measures->of[which] += (uint64_t)amount;
}

static ALWAYS_INLINE void measure_raise(Measures *measures, Measure which, uint64_t value)
{
    measures->of[which] = MAX(measures->of[which], value);
}

/* What one record counts as. */
typedef enum {
    COUNTS_CALL = 1 << 0,
    COUNTS_DURATION = 1 << 1,
    COUNTS_BYTES = 1 << 2,
    COUNTS_TRAFFIC = 1 << 3,
    COUNTS_UNSIZED = 1 << 4,
    COUNTS_OPEN = 1 << 5,
    COUNTS_UNTIMED = 1 << 6,
    COUNTS_ERROR = 1 << 7,
} Counts;

void measures_count_rest(Measures *measures, unsigned counts, uint64_t bytes);

/* Adds the part of a record that cannot be cut by time. */
static ALWAYS_INLINE void measures_count(Measures *measures, unsigned counts, int64_t duration_ns,
                                         uint64_t bytes, bool with_histogram)
{
    measures->of[SUM_CALLS] += counts & COUNTS_CALL;
    if (G_LIKELY(counts & COUNTS_DURATION)) {
        measures->of[SUM_FINISHED]++;
        measure_add(measures, SUM_FINISHED_NS, duration_ns);
        measure_raise(measures, MOST_NS, (uint64_t)duration_ns);
        measure_raise(measures, LEAST_NS_INVERTED, ~(uint64_t)duration_ns);
        if (with_histogram)
            histogram_add(&measures->durations, (uint64_t)duration_ns);
    }
    if (counts >= COUNTS_BYTES)
        measures_count_rest(measures, counts, bytes);
}

/* Adds what a parent takes from a child: all but the NODE_ measures. */
void measures_add(Measures *into, const Measures *from, bool with_histogram);

/* Takes the additive measures of `part` out again. */
void measures_subtract(Measures *from, const Measures *part);

/* How two results for the same node relate in time. */
typedef enum { SIDE_BY_SIDE, ONE_AFTER_ANOTHER } Concurrency;

/* Merges the results of two hosts or experiments, NODE_ measures included. */
void measures_merge(Measures *into, const Measures *from, Concurrency concurrency);

void measures_clear(Measures *measures);
