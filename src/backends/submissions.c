#include "backends/submissions.h"

#define SIZE_COUNTS (COUNTS_BYTES | COUNTS_TRAFFIC)

static Submission *draft_of(Submissions *submissions, const Track *track)
{
    vector_extend(submissions->drafts, (size_t)track->thread + 1);
    return &submissions->drafts.at[track->thread];
}

Submission *submissions_draft(Submissions *submissions, const Track *track)
{
    const Frame *frame = track->top;
    unsigned counts = frame->counts & SIZE_COUNTS;
    Submission *draft = draft_of(submissions, track);
    *draft = (Submission){.token = frame->token,
                          .operation = {.launcher = frame->cell,
                                        .submit_ns = frame->start_ns,
                                        .counts = counts,
                                        .detail.bytes = counts ? frame->bytes : 0}};
    return draft;
}

EventSlot *submissions_slot(Submissions *submissions, const Track *track, uint64_t event)
{
    uint32_t index = handle_get(&submissions->slot_index, track->process, event);
    if (index == NO_INDEX) {
        index = (uint32_t)submissions->slots.length;
        handle_set(&submissions->slot_index, track->process, event, index);
        vector_push(submissions->slots, (EventSlot){0});
    }
    return &submissions->slots.at[index];
}

static void give_up(Recorder *recorder, EventSlot *slot)
{
    if (slot->waiting.token)
        recorder_add_untimed(recorder, &slot->waiting.operation);
    slot->waiting.token = 0;
}

void submissions_tie(Submissions *submissions, Recorder *recorder, Track *track, EventSlot *slot)
{
    Submission *draft = draft_of(submissions, track);
    give_up(recorder, slot);
    /* Else its call is lost, and its result must not go to another. */
    if (draft->token && draft->token == track->top->token) {
        slot->waiting = *draft;
        track->top->counts &= ~draft->operation.counts;
    }
    draft->token = 0;
}

int64_t submissions_complete(Recorder *recorder, EventSlot *slot, const Timing *timing)
{
    const Operation *operation = &slot->waiting.operation;
    slot->waiting.token = 0;
    if (!timing->is_known) {
        recorder_add_timeless(recorder, operation);
        return operation->submit_ns;
    }
    /* It began after its submission, and ended before the tracer saw its result. */
    int64_t start_ns = MAX(operation->submit_ns, MIN(operation->submit_ns + timing->delay_ns,
                                                     timing->seen_ns - timing->duration_ns));
    recorder_add_operation(recorder, operation, start_ns, timing->duration_ns);
    return start_ns + timing->duration_ns;
}

void submissions_abandon(Submissions *submissions, Recorder *recorder)
{
    FOR_EACH (slot, submissions->slots)
        give_up(recorder, slot);
}

void submissions_clear(Submissions *submissions)
{
    vector_free(submissions->drafts);
    vector_free(submissions->slots);
    handle_map_clear(&submissions->slot_index);
}
