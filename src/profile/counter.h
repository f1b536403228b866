/* counter.h: a sampled quantity, as a value for each window between two readings. */
#pragma once
#include "base/units.h"
#include "base/vector.h"

typedef enum {
    COUNTER_ENERGY, /* Window values are microjoules, as are those of COUNTER_CPU_ENERGY. */
    COUNTER_FREQUENCY,
    COUNTER_ENGINE,
    COUNTER_MEMORY,
    COUNTER_MEMORY_BANDWIDTH,
    COUNTER_FABRIC,
    COUNTER_CXI,
    COUNTER_CPU_ENERGY,
    COUNTER_KIND_COUNT,
} CounterKind;

enum { COUNTER_LABELS = 2, WHOLE_CARD = -1 };

typedef struct {
    const char *name;
    const char *help; /* Translatable. */
    Unit unit;
    bool is_amount;        /* Window values add up; else they are levels, to be averaged. */
    const char *rate_name; /* Of the counter that is this amount per second, if any. */
    const char *rate_help;
    const char *labels[COUNTER_LABELS]; /* Its own qualifiers. */
    const char *mandatory_label;        /* One of them, or NULL. */
} CounterInfo;

extern const CounterInfo counter_kinds[COUNTER_KIND_COUNT];

typedef struct {
    int64_t start_ns, end_ns;
    double value;
} Window;

/* Tells one counter of a host from the others. */
typedef struct {
    CounterKind kind;
    uint32_t device;                    /* Or NO_INDEX. */
    int32_t tile;                       /* Or WHOLE_CARD. */
    const char *labels[COUNTER_LABELS]; /* Interned values of the kind's own qualifiers. */
} CounterId;

typedef struct {
    CounterId id;
    VECTOR(Window) windows;       /* In order. Part of the span cache. */
    VECTOR(int64_t) unchanged_ns; /* By window of an amount: the last reading before it moved. */

    /* These outlive the windows. */
    int64_t start_ns, end_ns, covered_ns;
    uint64_t window_count;
    double total; /* The sum of amounts, or of level × nanoseconds. */
    double highest;

    /* The last reading. */
    bool has_reading;
    int64_t moved_ns, read_ns;
    uint64_t amount, stamp;
    double level;
    uint64_t falls;
} Counter;

void counter_add_window(Counter *counter, int64_t start_ns, int64_t end_ns, double value);

/* A reading of a cumulative amount. An equal reading is no news, so the window goes on. A fall is a
 * gap: its window is left out and counted in `falls`. */
void counter_read_amount(Counter *counter, int64_t time_ns, uint64_t amount);

/* A reading of a level, which holds until the next. */
void counter_read_level(Counter *counter, int64_t time_ns, double level);

/* A reading of a cumulative amount with the device's own stamp. The window's value is `scale` ×
 * the amount's advance over the stamp's. */
void counter_read_rate(Counter *counter, int64_t time_ns, uint64_t amount, uint64_t stamp,
                       double scale);

/* Sets the fields that outlive the windows. */
void counter_summarize(Counter *counter);
void counter_drop_windows(Counter *counter);
