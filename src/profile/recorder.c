#include "profile/recorder.h"

#include "base/bounds.h"

#define SIZED (COUNTS_BYTES | COUNTS_TRAFFIC)

Recorder *recorder_new(Profile *profile, unsigned keep)
{
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->profile = profile;
    recorder->keep = keep;
    recorder->most_spans = SIZE_MAX;
    return recorder;
}

void recorder_free(Recorder *recorder)
{
    if (!recorder)
        return;
    FOR_EACH (track, recorder->tracks) {
        g_free((*track)->stack);
        g_free(*track);
    }
    vector_free(recorder->tracks);
    vector_free(recorder->origins);
    id_map_clear(&recorder->track_index);
    id_map_clear(&recorder->process_index);
    g_clear_error(&recorder->error);
    g_free(recorder);
}

void recorder_refuse(Recorder *recorder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!recorder->error)
        recorder->error = g_error_new_valist(THAPI_ERROR, ERROR_LIMIT, format, arguments);
    va_end(arguments);
    recorder->stop = true;
}

uint32_t recorder_function(Recorder *recorder, Kind kind, const char *backend, const char *name,
                           size_t size, Role role)
{
    if (size > MAX_NAME_BYTES)
        recorder_refuse(recorder, _("a name is longer than the limit of %d bytes"), MAX_NAME_BYTES);
    return profile_function(recorder->profile, kind, backend, name, MIN(size, MAX_NAME_BYTES),
                            role);
}

static Track *add_track(Recorder *recorder, uint32_t pid, uint32_t tid)
{
    enum { FIRST_DEPTH = 8 };
    HostFacts *facts = &recorder->profile->facts;
    uint32_t process = id_map_get(&recorder->process_index, pid);
    if (process == NO_INDEX) {
        process = (uint32_t)facts->processes.length;
        id_map_set(&recorder->process_index, pid, process);
        vector_push(facts->processes, (Process){.pid = pid, .rank = NO_RANK});
    }
    Track *track = g_new(Track, 1);
    *track = (Track){.key = track_key(pid, tid),
                     .thread = (uint32_t)facts->threads.length,
                     .process = process,
                     .stack = g_new0(Frame, FIRST_DEPTH)};
    track->top = track->stack;
    track->stack_end = track->stack + FIRST_DEPTH - 1;
    track->stack->cell = profile_add_root(recorder->profile, track->thread);
    vector_push(facts->threads, (Thread){.process = process, .tid = tid});
    id_map_set(&recorder->track_index, track->key, track->thread);
    return *vector_push(recorder->tracks, track);
}

Track *recorder_find_track(Recorder *recorder, uint64_t key)
{
    uint32_t tid = (uint32_t)(key >> 32);
    uint32_t thread = id_map_get(&recorder->track_index, key);
    Track *track =
        thread == NO_INDEX ? add_track(recorder, (uint32_t)key, tid) : recorder->tracks.at[thread];
    recorder->track_cache[tid % TRACK_CACHE_SIZE] = track;
    return track;
}

/* Returns NULL if that filled the cache, and spans of this kind are given up. */
static ALWAYS_INLINE Span *add_span(Recorder *recorder, Spans *spans, unsigned kind)
{
    Profile *profile = recorder->profile;
    if (G_UNLIKELY(spans->length == spans->capacity)) {
        if (profile->frames.length + profile->operations.length > recorder->most_spans &&
            recorder->optional) {
            recorder->keep &= ~recorder->optional;
            recorder->given_up = recorder->optional;
            recorder->optional = 0;
            profile_drop_spans(profile, recorder->keep | KEEP_SAMPLES);
        }
        if (spans->length >= INT32_MAX / 2)
            recorder_refuse(recorder,
                            _("a host has too many calls for this question; narrow the trace"));
        if (!(recorder->keep & kind))
            return NULL;
    }
    return vector_append(*spans);
}

static uint32_t detail_index(Recorder *recorder, const Detail *detail)
{
    uint32_t index = profile_detail(recorder->profile, detail);
    if (index == NO_INDEX)
        recorder_refuse(recorder, _("a host has too many distinct sizes and launches"));
    return index == NO_INDEX ? 0 : index;
}

uint32_t recorder_open_span(Recorder *recorder, const Frame *frame, uint32_t function)
{
    Profile *profile = recorder->profile;
    if (!(recorder->keep & KEEP_FRAMES) && profile->functions.at[function].role != ROLE_PHASE)
        return NO_INDEX;
    Span *span = add_span(recorder, &profile->frames, KEEP_FRAMES | KEEP_PHASES);
    if (!span)
        return NO_INDEX;
    *span =
        (Span){.start_ns = frame->start_ns, .call_start_ns = frame->start_ns, .cell = frame->cell};
    return (uint32_t)profile->frames.length - 1;
}

/* Returns NULL if the span was never kept, or was given up. */
static Span *frame_span(const Recorder *recorder, uint32_t index)
{
    return index < recorder->profile->frames.length ? &recorder->profile->frames.at[index] : NULL;
}

static ALWAYS_INLINE void complete_span(Recorder *recorder, Span *span, const Frame *frame,
                                        uint32_t cell, int64_t time_ns)
{
    span->call_end_ns = time_ns;
    span->cell = cell;
    span->counts = frame->counts;
    if (frame->counts & SIZED)
        span->detail = detail_index(recorder, &(Detail){.bytes = frame->bytes});
}

void recorder_close_span(Recorder *recorder, const Frame *frame, uint32_t cell, int64_t time_ns)
{
    Span *span = frame_span(recorder, frame->span);
    if (!span)
        return;
    span->end_ns = time_ns;
    span->self_ns = time_ns - frame->start_ns - frame->nested_ns;
    complete_span(recorder, span, frame, cell, time_ns);
}

/* Ends the innermost frame's time under its present path, but not the call. */
static void pop_piece(Recorder *recorder, Track *track, int64_t time_ns)
{
    Frame *frame = track->top--;
    int64_t self_ns = time_ns - frame->start_ns - frame->nested_ns;
    Span *span = frame_span(recorder, frame->span);
    track->top->nested_ns += time_ns - frame->start_ns;
    if (span) {
        span->end_ns = time_ns;
        span->self_ns = self_ns;
    }
    if (frame->origin == NO_INDEX) {
        frame->origin = (uint32_t)recorder->origins.length;
        vector_push(recorder->origins,
                    (FrameOrigin){frame->cell, frame->span, NO_INDEX, frame->start_ns, self_ns});
        return;
    }
    FrameOrigin *origin = &recorder->origins.at[frame->origin];
    measure_add(&recorder->profile->cells.at[frame->cell].own, SUM_HOST_NS, self_ns);
    if (span) {
        span->call_start_ns = origin->start_ns;
        span->call_end_ns = origin->last_piece;
        origin->last_piece = frame->span;
    }
}

/* Ends the innermost frame. A call counts under the path on which it began. */
static void pop_call(Recorder *recorder, Track *track, int64_t time_ns, int32_t result)
{
    if (track->top->origin == NO_INDEX) {
        recorder_pop(recorder, track, time_ns, result);
        return;
    }
    const Frame *frame = track->top;
    pop_piece(recorder, track, time_ns);
    Profile *profile = recorder->profile;
    const FrameOrigin *origin = &recorder->origins.at[frame->origin];
    uint32_t cell = profile_variant(profile, origin->cell, NO_INDEX, result);
    Measures *own = &profile->cells.at[cell].own;
    measure_add(own, SUM_HOST_NS, origin->self_ns);
    measures_count(own, frame->counts, time_ns - origin->start_ns, frame->bytes,
                   recorder->keep & KEEP_HISTOGRAMS);
    profile->facts.last_call_ns = MAX(profile->facts.last_call_ns, time_ns);
    if (frame_span(recorder, origin->span))
        complete_span(recorder, frame_span(recorder, origin->span), frame, cell, time_ns);
    for (Span *piece = frame_span(recorder, origin->last_piece); piece;) {
        Span *earlier = frame_span(recorder, (uint32_t)piece->call_end_ns);
        piece->call_end_ns = time_ns;
        piece = earlier;
    }
    if (origin == &vector_last(recorder->origins))
        recorder->origins.length--;
}

static void cut_track(Recorder *recorder, Track *track, int64_t time_ns, unsigned counts)
{
    if (track->top > track->stack)
        time_ns = MAX(time_ns, track->top->start_ns + track->top->nested_ns);
    for (; track->top > track->stack; recorder->unfinished++) {
        track->top->counts = COUNTS_CALL | counts;
        pop_call(recorder, track, time_ns, 0);
    }
}

/* Whether a frame that begins now shows that an open one lost its end: an API does not call itself,
 * and a phase seldom recurs. */
static bool shows_lost_end(const Profile *profile, const Track *track, uint32_t function)
{
    const Function *entered = &profile->functions.at[function];
    if (entered->role == ROLE_INSTRUMENTED)
        return false;
    for (const Frame *frame = track->top; frame > track->stack; frame--) {
        const Function *open = profile_function_of(profile, frame->cell);
        bool are_calls = open->role != ROLE_PHASE && entered->role != ROLE_PHASE;
        if (open == entered || (are_calls && open->backend == entered->backend))
            return true;
    }
    return false;
}

void recorder_prepare_enter(Recorder *recorder, Track *track, uint32_t function, int64_t time_ns)
{
    HostFacts *facts = &recorder->profile->facts;
    if (!facts->first_call_ns)
        facts->first_call_ns = time_ns;
    if (recorder->open_gaps && shows_lost_end(recorder->profile, track, function)) {
        /* It was last seen when its innermost frame began, or when the last call within that ended.
         */
        cut_track(recorder, track, 0, 0);
        track->is_suspect = true;
    }
    if (track->top < track->stack_end)
        return;
    size_t depth = (size_t)(track->top - track->stack);
    if (depth >= MAX_STACK_DEPTH) {
        recorder_refuse(recorder, _("a call stack is deeper than the limit of %d"),
                        MAX_STACK_DEPTH);
        cut_track(recorder, track, time_ns, 0);
        return;
    }
    size_t deepest = MIN(2 * depth, MAX_STACK_DEPTH);
    track->stack = g_renew(Frame, track->stack, deepest + 1);
    track->top = track->stack + depth;
    track->stack_end = track->stack + deepest;
}

/* Ends `frame` beneath later ones, which go on under the shortened path. */
static void leave_from_under(Recorder *recorder, Track *track, Frame *frame, int64_t time_ns,
                             int32_t result)
{
    Frame *innermost = track->top;
    while (track->top > frame)
        pop_piece(recorder, track, time_ns);
    pop_call(recorder, track, time_ns, result);
    for (const Frame *later = frame + 1; later <= innermost; later++) {
        uint32_t function = recorder->profile->cells.at[later->cell].function;
        Frame *moved = recorder_push(recorder, track, function, later->token, time_ns);
        moved->origin = later->origin;
        moved->counts = later->counts;
        moved->bytes = later->bytes;
        memcpy(moved->arguments, later->arguments, sizeof moved->arguments);
    }
}

void recorder_leave_carefully(Recorder *recorder, Track *track, uint64_t token, int64_t time_ns,
                              int32_t result, bool failed)
{
    Frame *frame = track_find(track, token);
    bool skips_call = frame != track->top &&
                      profile_function_of(recorder->profile, track->top->cell)->role != ROLE_PHASE;
    if (recorder->open_gaps && (!frame || skips_call)) {
        cut_track(recorder, track, 0, 0);
        track->is_suspect = true;
        frame = NULL;
    }
    if (!frame) {
        recorder->unmatched++;
        return;
    }
    if (failed)
        frame->counts = COUNTS_CALL | COUNTS_DURATION | COUNTS_ERROR;
    if (track->is_suspect) /* This end may belong to a later call, whose beginning was lost too. */
        frame->counts &= ~(unsigned)COUNTS_DURATION;
    leave_from_under(recorder, track, frame, time_ns, result);
}

typedef struct {
    int64_t submit_ns, start_ns, duration_ns;
} Timing;

static ALWAYS_INLINE void add_record(Recorder *recorder, uint32_t cell, Timing timing,
                                     unsigned counts, const Detail *detail)
{
    Profile *profile = recorder->profile;
    Measures *own = &profile->cells.at[cell].own;
    measure_add(own, SUM_DEVICE_NS, timing.duration_ns);
    measure_add(own, SUM_QUEUE_NS, timing.start_ns - timing.submit_ns);
    measures_count(own, counts, timing.duration_ns, detail->bytes,
                   recorder->keep & KEEP_HISTOGRAMS);
    Span *span = recorder->keep & KEEP_OPERATIONS
                     ? add_span(recorder, &profile->operations, KEEP_OPERATIONS)
                     : NULL;
    if (span)
        *span = (Span){.start_ns = timing.start_ns,
                       .end_ns = timing.start_ns + timing.duration_ns,
                       .submit_ns = timing.submit_ns,
                       .cell = cell,
                       .detail = detail_index(recorder, detail),
                       .counts = counts};
}

static ALWAYS_INLINE uint32_t cell_of(Recorder *recorder, const Operation *operation)
{
    uint32_t cell = profile_child(recorder->profile, operation->launcher, operation->function,
                                  operation->place);
    return profile_variant(recorder->profile, cell, operation->place, 0);
}

uint32_t recorder_add_operation(Recorder *recorder, const Operation *operation, int64_t start_ns,
                                int64_t duration_ns)
{
    const Cell *likely = &recorder->profile->cells.at[operation->likely_cell];
    uint32_t cell = likely->parent == operation->launcher &&
                            likely->function == operation->function &&
                            likely->place == operation->place
                        ? operation->likely_cell
                        : cell_of(recorder, operation);
    add_record(recorder, cell, (Timing){MIN(operation->submit_ns, start_ns), start_ns, duration_ns},
               operation->counts | COUNTS_CALL | COUNTS_DURATION, &operation->detail);
    return cell;
}

void recorder_add_instant(Recorder *recorder, uint32_t cell, int64_t time_ns, unsigned counts,
                          const Detail *detail)
{
    add_record(recorder, cell, (Timing){time_ns, time_ns, 0}, counts, detail);
}

void recorder_add_timeless(Recorder *recorder, const Operation *operation)
{
    recorder_add_instant(recorder, cell_of(recorder, operation), operation->submit_ns,
                         operation->counts | COUNTS_CALL, &operation->detail);
    recorder->untimed++;
}

void recorder_add_untimed(Recorder *recorder, const Operation *operation)
{
    recorder_add_instant(recorder, cell_of(recorder, operation), operation->submit_ns,
                         COUNTS_UNTIMED, &operation->detail);
    if (operation->counts)
        recorder_add_instant(recorder, operation->launcher, operation->submit_ns, operation->counts,
                             &(Detail){.bytes = operation->detail.bytes});
    recorder->untimed++;
}

void recorder_gap(Recorder *recorder, bool opens, int64_t time_ns)
{
    recorder->open_gaps = opens ? recorder->open_gaps + 1 : recorder->open_gaps - 1;
    FOR_EACH (track, recorder->tracks) {
        cut_track(recorder, *track, time_ns, 0);
        (*track)->is_suspect &= recorder->open_gaps > 0;
    }
}

void recorder_end_recording(Recorder *recorder, int64_t time_ns)
{
    recorder->open_gaps = 0;
    FOR_EACH (track, recorder->tracks) {
        cut_track(recorder, *track, time_ns, COUNTS_OPEN);
        (*track)->is_suspect = false;
    }
    /* The next recording may begin earlier than this one did. */
    int64_t *first_ns = &recorder->profile->facts.first_call_ns;
    if (*first_ns && (!recorder->first_call_ns || *first_ns < recorder->first_call_ns))
        recorder->first_call_ns = *first_ns;
    *first_ns = 0;
}

bool recorder_finish(Recorder *recorder, GError **error)
{
    Profile *profile = recorder->profile;
    HostFacts *facts = &profile->facts;
    if (recorder->error) {
        g_propagate_error(error, g_steal_pointer(&recorder->error));
        return false;
    }
    losses_add(&facts->losses, LOSS_UNFINISHED, recorder->unfinished, NULL);
    losses_add(&facts->losses, LOSS_UNMATCHED, recorder->unmatched, NULL);
    losses_add(&facts->losses, LOSS_UNTIMED, recorder->untimed, NULL);
    recorder_end_recording(recorder, facts->end_ns);
    facts->first_call_ns = recorder->first_call_ns;
    profile_finish(profile);
    return true;
}
