/* interval.c: the form of `iprof -l`: each call and operation, with its start and duration. */
#include "backends/saved/saved.h"

enum { TIME, BACKEND, NAME, AMOUNT, FAILED, DID, SDID, METADATA };

static unsigned backend_of(const RuleClass *class, const Event *event)
{
    return saved_backend_id(rule_number(class, event, BACKEND));
}

static uint32_t function_of(const RuleClass *class, const Event *event, Kind kind)
{
    return saved_function(class->state, backend_of(class, event), kind,
                          event_bytes(event, class->fields[NAME]));
}

static void on_call(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Saved *saved = class->state;
    uint64_t start_ns = rule_number(class, event, TIME);
    uint64_t duration_ns = rule_number(class, event, AMOUNT);
    if (saved_cover(saved, start_ns, duration_ns))
        vector_push(saved->calls, (SavedCall){.start_ns = (int64_t)start_ns,
                                              .end_ns = (int64_t)(start_ns + duration_ns),
                                              .thread = rule_track(class, event)->thread,
                                              .function = function_of(class, event, KIND_HOST),
                                              .order = saved->calls.length & INT32_MAX,
                                              .failed = rule_number(class, event, FAILED) != 0});
}

/* Reads the seven numbers of "SIMD32, {64,1,1}, {256,1,1}, ...". */
static Launch parse_launch(Bytes metadata)
{
    uint32_t numbers[7] = {0};
    size_t count = 0;
    if (metadata.size < strlen("SIMD") || memcmp(metadata.data, "SIMD", strlen("SIMD")) != 0)
        return (Launch){0};
    for (size_t i = strlen("SIMD"); i < metadata.size && count < G_N_ELEMENTS(numbers); i++) {
        if (g_ascii_isdigit(metadata.data[i]))
            numbers[count] = numbers[count] * 10 + (uint32_t)(metadata.data[i] - '0');
        else if (g_ascii_isalpha(metadata.data[i]))
            break;
        else
            count += g_ascii_isdigit(metadata.data[i - 1]);
    }
    if (count < G_N_ELEMENTS(numbers))
        return (Launch){0};
    return (Launch){
        {numbers[1], numbers[2], numbers[3]}, {numbers[4], numbers[5], numbers[6]}, numbers[0]};
}

/* Its time is covered later, since it may lie whole wraps late. */
static void on_operation(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Saved *saved = class->state;
    const Track *track = rule_track(class, event);
    /* With `err` set the duration is raw ticks. */
    bool is_timed = rule_number(class, event, FAILED) == 0 &&
                    rule_number(class, event, AMOUNT) < LONGEST_DURATION_NS;
    uint32_t device = saved_device(saved, (SavedDevice){rule_number(class, event, DID),
                                                        rule_number(class, event, SDID),
                                                        track->process, backend_of(class, event)});
    vector_push(saved->operations,
                (SavedOperation){
                    .start_ns = (int64_t)MIN(rule_number(class, event, TIME), INT64_MAX / 2 + 1),
                    .duration_ns = is_timed ? (int64_t)rule_number(class, event, AMOUNT) : 0,
                    .thread = track->thread,
                    .function = function_of(class, event, KIND_DEVICE),
                    .device = device,
                    .calls_before = (uint32_t)saved->calls.length,
                    .launch = parse_launch(event_bytes(event, class->fields[METADATA])),
                    .is_timed = is_timed});
}

static void on_traffic(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Saved *saved = class->state;
    if (!saved_cover(saved, rule_number(class, event, TIME), 0))
        return;
    uint32_t call = function_of(class, event, KIND_HOST);
    unsigned backend = backend_of(class, event);
    vector_push(saved->transfers,
                (SavedTransfer){.time_ns = (int64_t)rule_number(class, event, TIME),
                                .bytes = rule_number(class, event, AMOUNT),
                                .thread = rule_track(class, event)->thread,
                                .call = call,
                                .operation = function_of(class, event, KIND_DEVICE),
                                .counts = (uint8_t)saved_traffic_counts(saved, backend, call),
                                .is_of_process = backend == SAVED_ZE});
}

const EventRule saved_interval_rules[] = {
    {"host", on_call, {"ts", "backend", "name[]", "dur", "err"}},
    {"device",
     on_operation,
     {"ts", "backend", "name[]", "dur", "err", "did", "sdid", "metadata[]"}},
    {"traffic", on_traffic, {"ts", "backend", "name[]", "size"}},
    {0},
};

/* Chains the transfers that are left into one queue per owner and function of that kind. A queue's
 * head is stored plus one. */
static void queue_transfers(Saved *saved, Kind kind, IdMap *heads)
{
    for (size_t i = saved->transfers.length; i-- > 0;) {
        SavedTransfer *transfer = &saved->transfers.at[i];
        if (!transfer->counts)
            continue;
        uint64_t key = kind == KIND_HOST ? id_pair(transfer->thread, transfer->call)
                       : transfer->is_of_process
                           ? id_pair(saved_process(saved, transfer->thread), transfer->operation)
                           : id_pair(transfer->thread, transfer->operation);
        uint32_t head = id_map_get(heads, key);
        transfer->next = head == NO_INDEX ? NO_INDEX : head - 1;
        id_map_set(heads, key, (uint32_t)i + 1);
    }
}

/* Takes the first transfer of a queue that lies between two times, and passes over earlier ones. */
static SavedTransfer take_transfer(Saved *saved, IdMap *heads, uint64_t key, int64_t from_ns,
                                   int64_t to_ns)
{
    for (uint32_t head; (head = id_map_get(heads, key)) != NO_INDEX && head > 0;) {
        SavedTransfer *first = &saved->transfers.at[head - 1];
        SavedTransfer taken = *first;
        if (taken.time_ns > to_ns)
            break;
        id_map_set(heads, key, taken.next + 1);
        if (taken.time_ns >= from_ns) {
            first->counts = 0;
            return taken;
        }
    }
    return (SavedTransfer){0};
}

static void add_operations(Saved *saved)
{
    Recorder *recorder = saved->loader->recorder;
    g_auto(IdMap) heads = {0};
    queue_transfers(saved, KIND_DEVICE, &heads);
    if (saved->cards.length > 0)
        recorder_keep_operations(recorder);
    FOR_EACH (record, saved->operations) {
        const SavedDevice *device = &saved->devices.at[record->device];
        if (!saved_cover(saved, (uint64_t)record->start_ns, (uint64_t)record->duration_ns))
            continue;
        uint32_t owner = device->backend == SAVED_ZE ? device->process : record->thread;
        SavedTransfer transfer =
            take_transfer(saved, &heads, id_pair(owner, record->function), 0, INT64_MAX);
        const Operation operation = {.launcher = saved_root(saved, record->thread),
                                     .function = record->function,
                                     .place = device->place,
                                     .counts = transfer.counts,
                                     .submit_ns = record->start_ns,
                                     .detail = {transfer.bytes, record->launch}};
        if (record->is_timed)
            recorder_add_operation(recorder, &operation, record->start_ns, record->duration_ns);
        else
            recorder_add_timeless(recorder, &operation);
    }
}

/* Of two that begin together the longer is outside, and else the one that was written later. */
static int compare_calls(const void *left, const void *right)
{
    const SavedCall *a = left;
    const SavedCall *b = right;
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
           : a->end_ns != b->end_ns   ? COMPARE(b->end_ns, a->end_ns)
                                      : COMPARE(b->order, a->order);
}

/* Ends, in order of time, the frames of a thread that last no longer than `time_ns`. A frame's
 * token is the number of its call, from 1. */
static void end_calls(Saved *saved, Track *track, int64_t time_ns)
{
    while (track->top > track->stack) {
        const SavedCall *first = &saved->calls.at[track->top->token - 1];
        for (const Frame *frame = track->top - 1; frame > track->stack; frame--)
            if (saved->calls.at[frame->token - 1].end_ns < first->end_ns)
                first = &saved->calls.at[frame->token - 1];
        if (first->end_ns > time_ns)
            return;
        recorder_leave(saved->loader->recorder, track, (uint64_t)(first - saved->calls.at) + 1,
                       first->end_ns, first->failed ? RESULT_NOT_SAVED : 0, first->failed);
    }
}

static void add_calls(Saved *saved)
{
    Recorder *recorder = saved->loader->recorder;
    g_auto(IdMap) heads = {0};
    queue_transfers(saved, KIND_HOST, &heads);
    vector_sort(saved->calls, compare_calls);
    for (size_t i = 0; i < saved->calls.length && !recorder->stop; i++) {
        const SavedCall *call = &saved->calls.at[i];
        Track *track = recorder->tracks.at[call->thread];
        end_calls(saved, track, call->start_ns);
        Frame *frame = recorder_enter(recorder, track, call->function, i + 1, call->start_ns);
        SavedTransfer transfer = take_transfer(saved, &heads, id_pair(call->thread, call->function),
                                               call->start_ns, call->end_ns);
        frame->counts |= transfer.counts;
        frame->bytes = transfer.bytes;
    }
    FOR_EACH (track, recorder->tracks)
        end_calls(saved, *track, INT64_MAX);
}

void saved_finish_interval(Saved *saved)
{
    Profile *profile = saved->loader->profile;
    add_operations(saved);
    add_calls(saved);
    /* The traffic of a call that never returned. */
    FOR_EACH (transfer, saved->transfers)
        if (transfer->counts)
            recorder_add_instant(saved->loader->recorder,
                                 profile_child(profile, saved_root(saved, transfer->thread),
                                               transfer->call, NO_INDEX),
                                 transfer->time_ns, transfer->counts,
                                 &(Detail){.bytes = transfer->bytes});
}
