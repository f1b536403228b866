/* query.h: a question, as a plain value, and the running of it over all hosts. */
#pragma once
#include "base/bounds.h"
#include "experiment/cluster.h"
#include "query/names.h"
#include "query/tree.h"

/* What follows the grouping keys. */
typedef enum {
    SHAPE_GROUPS, /* Nothing. */
    SHAPE_PATHS,  /* The call path. */
    SHAPE_PHASES, /* The phases on it; other records add only to a node's total. */
} Shape;

/* Measures that cost extra, and so are absent or 0 unless wanted. */
typedef enum {
    WANT_WALL = 1 << 0,       /* NODE_WALL_ of every node. The root always has it. */
    WANT_PHASE_WALL = 1 << 1, /* The same from phases alone, which is cheaper, and in snapshots. */
    WANT_QUANTILES = 1 << 2,
    WANT_IDLE = 1 << 3,    /* Idle time and joules, and stalls. */
    WANT_UNTIMED = 1 << 4, /* Rows for operations that never gave a result. */
    WANT_CPU = 1 << 5,
    WANT_BUSY = 1 << 6, /* Busy and exposed time, and capacity. */
    WANT_ACTIVITY = WANT_IDLE | WANT_BUSY,
} Want;

typedef struct {
    bool is_set;
    int64_t from_ns, to_ns; /* Since the experiment's origin. */
    /* If set, the range is instead while a frame of this name is open on the host: occurrences
     * [first, end) of each thread, which count from the last if negative. */
    const char *frame;
    int64_t first, end;
} TimeRange;

enum { ALL_EXPERIMENTS = -1 };

/* It owns none of its strings. Lists are NULL or NULL-terminated. messages.c packs each field. */
typedef struct {
    int experiment; /* An index, or ALL_EXPERIMENTS for their sum. */
    const char *keys[MAX_GROUPING_KEYS + 1];
    Shape shape;
    unsigned wants;
    const char *filter; /* An expression, or NULL. */
    TimeRange range;
    int64_t step_ns; /* The length of a `second`; 0 means one second. */
    NameStyle style;
    const char *const *renames;     /* Pairs of a regular expression and a replacement. */
    const char *const *definitions; /* Pairs of the name of a key and its expression. */
    const char *const *backends;    /* Those to keep, if not all. */
} Query;

/* Returns the finished tree. */
Tree *query_run(Experiments *experiments, const Query *query, GError **error);

/* The part of query_run() that other ranks do. */
extern const Task query_task;

/* Returns what hosts must keep (of Keep) to answer it without being read again; 0 if it is faulty.
 */
unsigned query_needs(const Query *query);

/* One record that a query keeps, clipped to its time range. */
typedef struct {
    const Host *host;
    const Cell *cell; /* For its thread, place and result. */
    const Span *span;
    const Tree *paths; /* Holds `node`, and grows while a host is visited. */
    uint32_t node;     /* Its call path. */
    bool is_frame;
    int64_t start_ns, end_ns; /* Since the experiment's origin. */
    int64_t submit_ns;        /* Of an operation; likewise. */
    uint64_t bytes;           /* If `span->counts` has COUNTS_BYTES. */
    int64_t energy_uj;
    bool begins_here; /* The time range did not cut its start. */
} Record;

typedef struct {
    /* Optional. Before a host's records; it then has its counters' windows. `range` holds the
     * stretches, since the epoch, that the time range keeps. */
    bool (*begin_host)(void *data, const Experiment *experiment, const Host *host,
                       const Ramp *range, GError **error);
    /* Optional. Frames come first, then operations, each in order of start. */
    bool (*record)(void *data, const Record *record, GError **error);
    void *data;
} RecordVisitor;

/* Streams the records, host by host, on the calling thread. The query's keys and shape are ignored.
 */
bool query_visit(Experiments *experiments, const Query *query, const RecordVisitor *visitor,
                 GError **error);
