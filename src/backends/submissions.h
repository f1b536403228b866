/* submissions.h: device operations on their way from a call to the result that times them.
 * The CUDA and OpenCL tracers tie an event to the operation inside its call, and name that event
 * again with the result. */
#pragma once
#include "backends/rules.h"

/* A longer time is damage. This is over two years. */
#define LONGEST_DURATION_NS (INT64_C(1) << 56)

typedef struct {
    Operation operation;
    uint32_t queue; /* The back end's own index. */
    uint64_t token; /* Of its call's frame; 0 for no submission. */
} Submission;

typedef struct {
    bool is_known;
    int64_t delay_ns, duration_ns; /* The delay counts from the submission. */
    int64_t seen_ns;
} Timing;

/* What is known of one event handle: an operation that waits, or a result that came early. */
typedef struct {
    Submission waiting;
    Timing early; /* With no `seen_ns` if there is none. */
} EventSlot;

/* A zeroed one is empty. */
typedef struct {
    VECTOR(Submission) drafts; /* By thread: what its present call is about to submit. */
    HandleMap slot_index;
    VECTOR(EventSlot) slots;
} Submissions;

/* Describes the operation of the call that has just begun. The caller sets its function and place.
 */
Submission *submissions_draft(Submissions *submissions, const Track *track);

EventSlot *submissions_slot(Submissions *submissions, const Track *track, uint64_t event);

/* Makes the thread's draft wait in `slot`, and moves the bytes of the call to it. */
void submissions_tie(Submissions *submissions, Recorder *recorder, Track *track, EventSlot *slot);

/* Records the operation that waits in `slot`, and returns the time of its end. */
int64_t submissions_complete(Recorder *recorder, EventSlot *slot, const Timing *timing);

/* Gives up the operations that still wait. */
void submissions_abandon(Submissions *submissions, Recorder *recorder);

void submissions_clear(Submissions *submissions);
