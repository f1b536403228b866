/* results.c: submits commands, and matches each with the result that times it.
 *
 * Several submissions may wait on one event. The later tracers give a result for each, in order;
 * the first gives one, for the last that ran. Nothing in a trace names its tracer, so we assume the
 * first until the trace does what only the later ones do, and then read it again if we had guessed.
 */
#include "backends/ze/ze.h"

enum { STATUS_NOT_READY = 1 };

static void give_up(Ze *ze, const ZeCommand *command)
{
    if (command->operation.function != NO_INDEX)
        recorder_add_untimed(ze->loader->recorder, &command->operation);
}

static void give_up_before(Ze *ze, ZeSlot *slot, size_t end)
{
    for (; slot->first < end; slot->first++)
        give_up(ze, &slot->pending.at[slot->first].command);
}

void ze_abandon_pending(Ze *ze)
{
    FOR_EACH (process, ze->processes) {
        FOR_EACH (slot, process->slots) {
            give_up_before(ze, slot, slot->pending.length);
            slot->first = slot->pending.length = slot->resident.length = 0;
            slot->passed_over = false;
        }
    }
}

static ALWAYS_INLINE ZePending *submit(ZeProcess *process, const ZeCommand *command)
{
    ZeSlot *slot = &process->slots.at[command->slot];
    if (G_LIKELY(slot->first == slot->pending.length)) {
        slot->first = slot->pending.length = 0;
    } else if (slot->first > slot->pending.length / 2) {
        slot->pending.length -= slot->first;
        memmove(slot->pending.at, slot->pending.at + slot->first, vector_bytes(slot->pending));
        slot->first = 0;
    }
    slot->resident.length = 0;
    slot->passed_over = false;
    ZePending *pending = vector_append(slot->pending);
    pending->command = *command;
    pending->command.operation.likely_cell = slot->last_cell;
    pending->anchor = command->device == NO_INDEX
                          ? (ClockPair){0}
                          : process->devices.at[command->device].clock.latest;
    return pending;
}

static void add_to_list(ZeProcess *process, uint32_t list, const ZeCommand *command)
{
    ZeSlot *slot = &process->slots.at[command->slot];
    if (slot->resident_list != list || slot->resident_results > 0)
        slot->resident.length = slot->resident_results = 0;
    slot->resident_list = list;
    vector_push(slot->resident, *command);
    vector_push(process->lists.at[list].commands, *command);
}

/* This comes inside a successful append, and ties an event to its command. */
static void on_profiling(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Track *track = rule_track(class, event);
    ZeThread *thread = ze_thread(ze_of(class), track);
    ZeProcess *process = ze_process(ze_of(class), track);
    ZeCommand *command = &thread->command;
    if (G_UNLIKELY(thread->token != track->top->token || thread->token == 0)) {
        /* Its append is lost, but its result must not go to another. */
        command->operation.function = NO_INDEX;
        thread->list = NO_INDEX;
    } else {
        track->top->counts &= ~command->operation.counts;
    }
    thread->token = 0;
    const ZeList *list = thread->list == NO_INDEX ? NULL : &process->lists.at[thread->list];
    command->slot =
        ZE_FIND_OR_ADD(process->slot_index, process->slots, rule_number(class, event, 0));
    command->device = list ? list->device : NO_INDEX;
    command->operation.place =
        command->device == NO_INDEX ? NO_INDEX : process->devices.at[command->device].place;
    if (G_LIKELY(!list || list->is_immediate))
        submit(process, command);
    else
        add_to_list(process, thread->list, command);
}

/* Commands are submitted at the entry, since a result may come before the exit. */
static void on_execute(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Track *track = rule_track(class, event);
    ZeProcess *process = ze_process(ze_of(class), track);
    uint32_t launcher = call_enter(&class->call, track, event)->cell;
    for (size_t i = 0; i < event_length(event, class->fields[0]); i++) {
        uint32_t list = id_map_get(&process->list_index, event_element(event, class->fields[0], i));
        if (list == NO_INDEX)
            continue;
        FOR_EACH (command, process->lists.at[list].commands) {
            Operation *operation = &submit(process, command)->command.operation;
            operation->launcher = launcher;
            operation->submit_ns = event->time_ns;
        }
    }
}

static bool is_submitted_by(const ZePending *pending, const Frame *frame)
{
    return pending->command.operation.launcher == frame->cell &&
           pending->command.operation.submit_ns == frame->start_ns;
}

static void on_executed(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Track *track = rule_track(class, event);
    const Frame *frame = call_failed(&class->call, event)
                             ? track_find(track, call_token(class->call.function))
                             : NULL;
    if (frame) {
        ZeProcess *process = ze_process(ze_of(class), track);
        FOR_EACH (slot, process->slots)
            while (slot->pending.length > slot->first &&
                   is_submitted_by(&vector_last(slot->pending), frame))
                slot->pending.length--;
    }
    call_leave(&class->call, track, event);
}

typedef struct {
    uint64_t start, end; /* Ticks. */
    bool has_time;
    int64_t seen_ns;
} Result;

static const DeviceClock *clock_of(const ZeProcess *process, const ZeCommand *command)
{
    const DeviceClock *clock =
        command->device == NO_INDEX ? NULL : &process->devices.at[command->device].clock;
    return clock && clock->nominal_tick_ns > 0 ? clock : NULL;
}

static ALWAYS_INLINE void complete(Ze *ze, const ZeProcess *process, const ZePending *pending,
                                   const Result *result)
{
    const Operation *operation = &pending->command.operation;
    const DeviceClock *clock = clock_of(process, &pending->command);
    Recorder *recorder = ze->loader->recorder;
    if (G_UNLIKELY(operation->function == NO_INDEX))
        return;
    if (G_UNLIKELY(!clock || !result->has_time)) {
        recorder_add_timeless(recorder, operation);
        return;
    }
    int64_t duration_ns = device_clock_duration(clock, result->start, result->end);
    int64_t start_ns = operation->submit_ns;
    if (G_LIKELY(pending->anchor.host_ns))
        start_ns = device_clock_time(clock, pending->anchor, result->start, operation->submit_ns);
    /* It began after its submission, and ended before the tracer saw its result. */
    start_ns = MAX(operation->submit_ns, MIN(start_ns, result->seen_ns - duration_ns));
    process->slots.at[pending->command.slot].last_cell =
        recorder_add_operation(recorder, operation, start_ns, duration_ns);
    ze->has_timed_kernels |=
        recorder->profile->functions.at[operation->function].role == ROLE_KERNEL;
}

static void learn_results_are_in_order(Ze *ze)
{
    ze->loader->hindsight->results_in_order = true;
    if (ze->has_guessed)
        loader_read_again(ze->loader);
}

/* Whether the result can be that of this submission, which the tracer cannot yet have looked at if
 * its execute call is still running. */
static bool may_have_given(const ZeProcess *process, const ZePending *pending, const Result *result,
                           const Frame *current)
{
    const DeviceClock *clock = clock_of(process, &pending->command);
    int64_t submit_ns = pending->command.operation.submit_ns;
    if (is_submitted_by(pending, current))
        return false;
    if (!clock || !result->has_time || !pending->anchor.host_ns)
        return true;
    int64_t start_ns = device_clock_time(clock, pending->anchor, result->start, submit_ns);
    return start_ns >= submit_ns - device_clock_slack(pending->anchor, submit_ns);
}

/* Leaves first in the queue the submission that the result belongs to. */
static void choose_among_pending(Ze *ze, const ZeProcess *process, ZeSlot *slot,
                                 const Result *result, const Frame *current)
{
    size_t chosen = slot->pending.length - 1;
    while (chosen > slot->first &&
           !may_have_given(process, &slot->pending.at[chosen], result, current))
        chosen--;
    if (chosen > slot->first)
        ze->has_guessed = slot->passed_over = true;
    give_up_before(ze, slot, chosen);
}

/* With no execution recorded, the operation hangs from its append. */
static void complete_resident(Ze *ze, const ZeProcess *process, ZeSlot *slot, const Result *result,
                              bool in_order)
{
    size_t turn =
        in_order ? slot->resident_results % slot->resident.length : slot->resident.length - 1;
    ZePending pending = {.command = slot->resident.at[turn]};
    const DeviceClock *clock = clock_of(process, &pending.command);
    slot->resident_results++;
    if (clock) {
        /* Its submission is unknown: take the last time before now at which it can have begun. */
        int64_t *submit_ns = &pending.command.operation.submit_ns;
        pending.anchor = clock->latest;
        *submit_ns = MAX(*submit_ns, result->seen_ns - device_clock_wrap_ns(clock) / 8 * 7);
        if (pending.anchor.host_ns) {
            int64_t start_ns = device_clock_time(clock, pending.anchor, result->start, *submit_ns);
            *submit_ns =
                MAX(*submit_ns,
                    MIN(start_ns, result->seen_ns -
                                      device_clock_duration(clock, result->start, result->end)));
        }
    }
    complete(ze, process, &pending, result);
}

/* Within a gap results and submissions may be lost, so their order tells nothing. */
static void complete_in_gap(Ze *ze, const ZeProcess *process, ZeSlot *slot, const Result *result,
                            const Frame *current)
{
    if (slot->pending.length - slot->first > 1)
        give_up_before(ze, slot, slot->pending.length);
    else if (may_have_given(process, &slot->pending.at[slot->first], result, current))
        complete(ze, process, &slot->pending.at[slot->first++], result);
}

static void on_result(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Ze *ze = ze_of(class);
    const Track *track = rule_track(class, event);
    ZeProcess *process = ze_process(ze, track);
    uint32_t index = id_map_get(&process->slot_index, rule_number(class, event, 0));
    if (G_UNLIKELY(index == NO_INDEX || rule_number(class, event, 1) == STATUS_NOT_READY))
        return;
    ZeSlot *slot = &process->slots.at[index];
    profile_prefetch(ze->loader->profile, slot->last_cell);
    const Result result = {rule_number(class, event, 3), rule_number(class, event, 4),
                           rule_number(class, event, 2) == 0, event->time_ns};
    size_t waiting = slot->pending.length - slot->first;
    if (G_UNLIKELY(ze->loader->recorder->open_gaps) && waiting > 0) {
        complete_in_gap(ze, process, slot, &result, track->top);
        return;
    }
    if (G_UNLIKELY(waiting != 1)) {
        bool is_repeat =
            result.has_time && result.start == slot->last_start && result.end == slot->last_end;
        bool is_in_wait =
            profile_function_of(ze->loader->profile, track->top->cell)->role == ROLE_WAIT;
        bool *in_order = &ze->loader->hindsight->results_in_order;
        if (waiting == 0 && is_repeat)
            return;
        if (!*in_order && (is_in_wait || (waiting == 0 && slot->passed_over)))
            learn_results_are_in_order(ze);
        if (waiting == 0 && slot->resident.length > 0)
            complete_resident(ze, process, slot, &result, *in_order);
        if (waiting > 1 && !*in_order)
            choose_among_pending(ze, process, slot, &result, track->top);
    }
    slot->last_start = result.start;
    slot->last_end = result.end;
    if (G_LIKELY(waiting > 0))
        complete(ze, process, &slot->pending.at[slot->first++], &result);
}

const EventRule ze_result_rules[] = {
    {"event_profiling", on_profiling, {"hEvent"}},
    {"event_profiling_results",
     on_result,
     {"hEvent", "status", "timestampStatus", "globalStart", "globalEnd"}},
    {"zeCommandQueueExecuteCommandLists_entry", on_execute, {"phCommandLists_vals[]"}},
    {"zeCommandQueueExecuteCommandLists_exit", on_executed},
    {"zeCommandListImmediateAppendCommandLists*_entry", on_execute, {"phCommandLists_vals[]"}},
    {"zeCommandListImmediateAppendCommandLists*_exit", on_executed},
    {0},
};
