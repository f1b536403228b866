/* recorder.h: builds a profile from the beginnings and ends of frames, and from operations. */
#pragma once
#include "profile/profile.h"

enum { FRAME_ARGUMENTS = 4, TRACK_CACHE_SIZE = 1024 };

typedef struct {
    uint64_t token; /* What its end must present. */
    uint32_t cell;
    uint32_t span; /* Or NO_INDEX. */
    int64_t start_ns;
    int64_t nested_ns;
    uint32_t origin; /* Among the recorder's origins if its path was shortened; else NO_INDEX. */
    unsigned counts; /* Back ends may add COUNTS_BYTES, COUNTS_TRAFFIC or COUNTS_UNSIZED... */
    uint64_t bytes;  /* ...and then set this. */
    uint64_t
        arguments[FRAME_ARGUMENTS]; /* For a back end, from the entry to the exit; not cleared. */
} Frame;

/* One thread as it runs. */
typedef struct {
    uint64_t key;
    Frame *top;   /* The innermost open frame, or `stack`. */
    Frame *stack; /* The first stands for the thread itself, and never ends. */
    Frame *stack_end;
    uint32_t thread, process;
    bool is_suspect; /* It lost events in the gap that is now open. */
} Track;

/* The first piece of a frame whose parent ended before it. */
typedef struct {
    uint32_t cell, span;
    uint32_t last_piece; /* Later pieces are chained through their `call_end_ns`. */
    int64_t start_ns, self_ns;
} FrameOrigin;

typedef struct {
    Profile *profile;
    unsigned keep;     /* Of Keep. */
    unsigned optional; /* The part of it that is given up... */
    size_t most_spans; /* ...past so many spans. */
    unsigned given_up;
    unsigned open_gaps;
    GError *error;         /* A limit was passed. */
    bool stop;             /* Set with `error`, or by a back end that wants the host read again. */
    int64_t first_call_ns; /* Of the recordings that have ended. */
    uint64_t unfinished, unmatched, untimed;
    VECTOR(Track *) tracks; /* By thread. */
    VECTOR(FrameOrigin) origins;
    IdMap track_index, process_index;
    Track *track_cache[TRACK_CACHE_SIZE];
} Recorder;

Recorder *recorder_new(Profile *profile, unsigned keep);
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

/* A back end calls this when it meets an energy counter: joules go to operations only at the end,
 * since results come late and out of order. */
static inline void recorder_keep_operations(Recorder *recorder)
{
    recorder->keep |= KEEP_OPERATIONS;
    recorder->optional &= ~(unsigned)KEEP_OPERATIONS;
}

/* Stops the load with ERROR_LIMIT. */
void recorder_refuse(Recorder *recorder, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As profile_function(), for a name from a trace. */
uint32_t recorder_function(Recorder *recorder, Kind kind, const char *backend, const char *name,
                           size_t size, Role role);

static inline uint64_t track_key(uint32_t pid, uint32_t tid)
{
    return id_pair(tid, pid);
}

Track *recorder_find_track(Recorder *recorder, uint64_t key);

static ALWAYS_INLINE Track *recorder_keyed_track(Recorder *recorder, uint64_t key)
{
    Track *track = recorder->track_cache[(key >> 32) % TRACK_CACHE_SIZE];
    return G_LIKELY(track && track->key == key) ? track : recorder_find_track(recorder, key);
}

static ALWAYS_INLINE Track *recorder_track(Recorder *recorder, uint32_t pid, uint32_t tid)
{
    return recorder_keyed_track(recorder, track_key(pid, tid));
}

/* The slow halves of the two functions below. */
void recorder_prepare_enter(Recorder *recorder, Track *track, uint32_t function, int64_t time_ns);
uint32_t recorder_open_span(Recorder *recorder, const Frame *frame, uint32_t function);
void recorder_leave_carefully(Recorder *recorder, Track *track, uint64_t token, int64_t time_ns,
                              int32_t result, bool failed);

static ALWAYS_INLINE Frame *recorder_push(Recorder *recorder, Track *track, uint32_t function,
                                          uint64_t token, int64_t time_ns)
{
    uint32_t cell = profile_child(recorder->profile, track->top->cell, function, NO_INDEX);
    Frame *frame = ++track->top;
    frame->token = token;
    frame->cell = cell;
    frame->start_ns = time_ns;
    frame->nested_ns = 0;
    frame->origin = NO_INDEX;
    frame->counts = COUNTS_CALL | COUNTS_DURATION;
    frame->span = recorder->keep & (KEEP_FRAMES | KEEP_PHASES)
                      ? recorder_open_span(recorder, frame, function)
                      : NO_INDEX;
    return frame;
}

/* Opens a frame, and returns it; valid until the thread's next frame begins or ends.
 * `token` must not be 0. API calls use call_token(); other frames anything that matches them. */
static ALWAYS_INLINE Frame *recorder_enter(Recorder *recorder, Track *track, uint32_t function,
                                           uint64_t token, int64_t time_ns)
{
    if (G_UNLIKELY(track->top == track->stack_end || recorder->open_gaps ||
                   !recorder->profile->facts.first_call_ns))
        recorder_prepare_enter(recorder, track, function, time_ns);
    return recorder_push(recorder, track, function, token, time_ns);
}

static inline uint64_t call_token(uint32_t function)
{
    return id_pair(UINT32_MAX, function);
}

/* Returns the innermost open frame with that token, or NULL. */
static ALWAYS_INLINE Frame *track_find(const Track *track, uint64_t token)
{
    for (Frame *frame = track->top; frame > track->stack; frame--)
        if (G_LIKELY(frame->token == token))
            return frame;
    return NULL;
}

void recorder_close_span(Recorder *recorder, const Frame *frame, uint32_t cell, int64_t time_ns);

/* Ends the innermost frame, whose path was never shortened. */
static ALWAYS_INLINE void recorder_pop(Recorder *recorder, Track *track, int64_t time_ns,
                                       int32_t result)
{
    Profile *profile = recorder->profile;
    const Frame *frame = track->top--;
    int64_t duration_ns = time_ns - frame->start_ns;
    uint32_t cell =
        result ? profile_find_variant(profile, frame->cell, NO_INDEX, result) : frame->cell;
    Measures *own = &profile->cells.at[cell].own;
    track->top->nested_ns += duration_ns;
    measure_add(own, SUM_HOST_NS, duration_ns - frame->nested_ns);
    measures_count(own, frame->counts, duration_ns, frame->bytes, recorder->keep & KEEP_HISTOGRAMS);
    profile->facts.last_call_ns = MAX(profile->facts.last_call_ns, time_ns);
    if (frame->span != NO_INDEX)
        recorder_close_span(recorder, frame, cell, time_ns);
}

/* Ends the innermost frame with that token. Later frames go on under the shortened path. An end
 * with no beginning is dropped. A failed call moves no bytes. */
static ALWAYS_INLINE void recorder_leave(Recorder *recorder, Track *track, uint64_t token,
                                         int64_t time_ns, int32_t result, bool failed)
{
    if (G_LIKELY(track->top->token == token && track->top->origin == NO_INDEX && !failed &&
                 !recorder->open_gaps))
        recorder_pop(recorder, track, time_ns, result);
    else
        recorder_leave_carefully(recorder, track, token, time_ns, result, failed);
}

typedef struct {
    uint32_t launcher; /* The cell of the call that submitted it, or a thread's root. */
    uint32_t function;
    uint32_t place;  /* Or NO_INDEX. */
    unsigned counts; /* COUNTS_BYTES and COUNTS_TRAFFIC, if it moves `detail.bytes`. */
    int64_t submit_ns;
    Detail detail;
    uint32_t likely_cell; /* What recorder_add_operation() gave for one like it, or 0. */
} Operation;

/* Returns the cell that it went to. */
uint32_t recorder_add_operation(Recorder *recorder, const Operation *operation, int64_t start_ns,
                                int64_t duration_ns);

/* An operation that ran, but whose time is unknown. */
void recorder_add_timeless(Recorder *recorder, const Operation *operation);

/* An operation that never gave a result. It is no row, and its bytes go to its launcher. */
void recorder_add_untimed(Recorder *recorder, const Operation *operation);

/* Adds a record of no length, such as bytes alone, to a cell. */
void recorder_add_instant(Recorder *recorder, uint32_t cell, int64_t time_ns, unsigned counts,
                          const Detail *detail);

/* At each edge of a gap every open frame ends, unfinished. Within one, a thread's frames end too at
 * any sign that it lost an event. */
void recorder_gap(Recorder *recorder, bool opens, int64_t time_ns);

/* Ends the frames that are still open when a recording does. */
void recorder_end_recording(Recorder *recorder, int64_t time_ns);

/* Finishes the profile. */
bool recorder_finish(Recorder *recorder, GError **error);
