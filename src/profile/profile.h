/* profile.h: the model of one host: functions, totals per call path, and a cache of spans. */
#pragma once
#include "base/id-map.h"
#include "profile/facts.h"
#include "profile/ramp.h"

typedef enum { KIND_HOST, KIND_DEVICE, KIND_OTHER } Kind;

const char *kind_name(Kind kind);

/* What a function is for. Back ends say, so that later stages need know no API. */
typedef enum {
    ROLE_CALL,
    ROLE_PHASE,
    ROLE_INSTRUMENTED,
    ROLE_SUBMIT,
    ROLE_WAIT,    /* For a device. */
    ROLE_POLL,    /* Asks whether a device is done. */
    ROLE_MESSAGE, /* Talks to, or waits for, other processes. */
    ROLE_STARTUP, /* Or shutdown. */
    ROLE_ALLOCATE,
    ROLE_BUILD,
    ROLE_KERNEL,
    ROLE_COPY,
    ROLE_PAGEABLE_COPY,
    ROLE_OPERATION, /* Any other on a device. */
    ROLE_IDLE,
    ROLE_CARD,
    ROLE_CPU,
    ROLE_UNTRACED,
} Role;

typedef struct {
    const char *name;    /* As recorded. */
    const char *backend; /* Interned. */
    Kind kind;
    Role role;
    const char *demangled[2]; /* A cache for queries: short, long. */
} Function;

/* The totals of one call path on one thread, for one place and one result. A parent comes before
 * its children. Each thread has a root, and so have the records of no thread. */
typedef struct {
    uint32_t parent; /* NO_INDEX for a root. */
    uint32_t function;
    uint32_t thread; /* Or NO_INDEX. */
    uint32_t place;  /* Or NO_INDEX. */
    uint32_t depth;  /* 0 for a root. */
    int32_t result;
    Measures own;
} Cell;

/* How a kernel was launched; all 0 if unknown. */
typedef struct {
    uint32_t groups[3], group_size[3], simd_width;
} Launch;

/* What many spans have in common. */
typedef struct {
    uint64_t bytes;
    Launch launch;
    uint32_t unused; /* Leaves no padding, since details are hashed. */
} Detail;

/* One record. A frame that outlives its parent is several spans, of which the first counts. */
typedef struct {
    int64_t start_ns, end_ns;
    union {
        struct { /* A frame. */
            int64_t self_ns;
            int64_t call_start_ns, call_end_ns;
        };
        struct { /* An operation, or a stretch of <idle> or <card>. */
            int64_t submit_ns;
            int64_t energy_uj, dynamic_uj; /* Less what its slices hold. */
        };
    };
    uint32_t cell;
    uint32_t detail : 24;
    uint32_t counts : 8; /* Of Counts. */
} Span;

typedef VECTOR(Span) Spans;

/* The joules of one sampling window, for an operation that is not wholly within it. */
typedef struct {
    uint32_t operation;
    int64_t start_ns, end_ns;
    int64_t energy_uj, dynamic_uj;
} EnergySlice;

/* What a profile holds beyond plain totals. */
typedef enum {
    KEEP_PHASES = 1 << 0,     /* Frame spans of phases. */
    KEEP_FRAMES = 1 << 1,     /* All frame spans. */
    KEEP_OPERATIONS = 1 << 2, /* `operations`, `slices` and `rests`. */
    KEEP_SAMPLES = 1 << 3,    /* The windows of counters. */
    KEEP_HISTOGRAMS = 1 << 4,
    KEEP_ACTIVITY = 1 << 5, /* The totals of attribution/activity.h. */
    KEEP_WALLS = 1 << 6,    /* `saved_walls`. */
    KEEP_SPANS = KEEP_PHASES | KEEP_FRAMES | KEEP_OPERATIONS | KEEP_SAMPLES,
} Keep;

/* A snapshot has no spans, so it stores walls in each way of grouping: see unions_group_cells(). */
typedef enum { WALL_BY_FUNCTION, WALL_BY_PHASES, WALL_BY_PATH, WALL_VIEW_COUNT } WallView;

typedef struct {
    uint32_t cell;
    int64_t wall_ns[WALL_VIEW_COUNT], wall_uj[WALL_VIEW_COUNT];
} SavedWall;

typedef struct {
    HostFacts facts;
    unsigned kept; /* Of Keep. */
    VECTOR(Function) functions;
    VECTOR(Cell) cells;
    VECTOR(SavedWall) saved_walls;

    Spans frames;     /* In order of start; a parent before its children. */
    Spans operations; /* In order of start, once the profile is finished. */
    Spans rests;      /* Stretches of <idle>, <card> and <cpu>; in order within each cell. */
    VECTOR(EnergySlice) slices; /* In order of operation. */
    VECTOR(Detail) details;     /* The first is empty. */

    GStringChunk *names;
    IdMap function_index, child_index, variant_index, detail_index;
} Profile;

Profile *profile_new(const char *host_name);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Returns the index of a function, which it adds if it is new. `backend` must be interned. */
uint32_t profile_function(Profile *profile, Kind kind, const char *backend, const char *name,
                          size_t size, Role role);

/* Adds the root of a thread, whose function is <untraced>. */
uint32_t profile_add_root(Profile *profile, uint32_t thread);

/* Returns the cell of a row of kind `other`, such as <idle>, at a place. */
uint32_t profile_rest_cell(Profile *profile, const char *name, Role role, uint32_t place);

uint32_t profile_add_child(Profile *profile, uint32_t parent, uint32_t function, uint32_t place);
uint32_t profile_find_variant(Profile *profile, uint32_t cell, uint32_t place, int32_t result);

/* Returns the cell for a function under `parent`. A new one gets `place`. */
static ALWAYS_INLINE uint32_t profile_child(Profile *profile, uint32_t parent, uint32_t function,
                                            uint32_t place)
{
    uint32_t cell = id_map_get(&profile->child_index, id_pair(parent, function));
    return G_LIKELY(cell != NO_INDEX) ? cell : profile_add_child(profile, parent, function, place);
}

/* Fetches what a record will be added to. With many threads, cells outgrow the nearest caches. */
static ALWAYS_INLINE void profile_prefetch(const Profile *profile, uint32_t cell)
{
    const Cell *wanted = &profile->cells.at[cell];
    __builtin_prefetch(wanted);
    __builtin_prefetch(&wanted->own.of[SUM_DEVICE_NS]);
    __builtin_prefetch(&wanted->own.of[SUM_QUEUE_NS]);
    __builtin_prefetch(&wanted->own.durations);
}

/* Returns the cell of the same path for another place or result. Children hang from the first. */
static ALWAYS_INLINE uint32_t profile_variant(Profile *profile, uint32_t cell, uint32_t place,
                                              int32_t result)
{
    if (G_LIKELY(profile->cells.at[cell].place == place && result == 0))
        return cell;
    return profile_find_variant(profile, cell, place, result);
}

/* Returns NO_INDEX once there are more than a span can refer to. */
uint32_t profile_detail(Profile *profile, const Detail *detail);

static inline const Function *profile_function_of(const Profile *profile, uint32_t cell)
{
    return &profile->functions.at[profile->cells.at[cell].function];
}

/* Sorts the operations and finishes the facts. */
void profile_finish(Profile *profile);

size_t profile_cache_bytes(const Profile *profile);

/* Frees the parts of KEEP_SPANS that are not in `keep`. */
void profile_drop_spans(Profile *profile, unsigned keep);

/* Calls `visit` for each stretch of time in which a frame span is the innermost of its thread, in
 * order within a thread. Between `from_ns` and `to_ns` it does so too, with NO_INDEX as the span,
 * where no frame is open. */
typedef void (*StretchVisitor)(void *data, uint32_t thread, uint32_t span, int64_t from_ns,
                               int64_t to_ns);
void profile_visit_stretches(const Profile *profile, int64_t from_ns, int64_t to_ns,
                             StretchVisitor visit, void *data);
