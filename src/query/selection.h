/* selection.h: which records of one host a query keeps, and in which node each belongs.
 * Whatever depends only on a name or a call path is worked out once. For this folder only. */
#pragma once
#include "query/plan.h"

typedef enum { DROPPED, KEPT, DEPENDS } Verdict;

typedef struct {
    ExprList stack; /* Its name, on those of its shown callers. */
    uint32_t owner; /* Itself; if its back end is hidden, its nearest shown caller, or NO_INDEX. */
    uint32_t phase; /* The innermost shown phase, itself included, or NO_INDEX. */
    uint32_t label;
    Verdict verdict;
    uint32_t node;        /* The last answer of selection_node(), or NO_INDEX... */
    uint64_t variant;     /* ...and the labels of the varying keys for which it holds. */
    uint32_t above_steps; /* With `node`: its ancestor just above the key `second`. */
} CellView;

typedef struct {
    Evaluator *evaluator; /* Of a defined key, with `slots` by cell. */
    ExprValue *slots;
    IdMap labels; /* By value. */
} GroupingState;

typedef struct {
    const Plan *plan;
    Profile *profile;
    Tree *tree;
    Subject subject;
    CellView *views;
    Ramp range; /* What the time range keeps, since the epoch. */
    Evaluator *filter;
    ExprValue *slots; /* The filter's, by cell. */
    size_t slot_count;
    GroupingState *groupings;
    size_t varying_count;
    bool varies_only_by_time; /* Then a `variant` is the start of a step. */
    IdMap paths;              /* (node of the keys, cell) to node. */
    IndexVector first_cells;  /* By node: a cell that lies in it. */
    IndexVector climb;
    IdMap text_index;
    int64_t step_start_ns; /* Of the step last asked about. */
} Selection;

/* The host must be acquired with the plan's `keep`. */
Selection *selection_new(const Plan *plan, const Experiments *experiments, size_t experiment,
                         const Host *host);
void selection_free(Selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Selection, selection_free)

/* Points the subject at a cell's record. A hidden frame is asked about as its owner. */
static ALWAYS_INLINE void selection_focus(Selection *selection, uint32_t cell, const Span *span,
                                          bool is_frame, int64_t time_ns)
{
    const CellView *view = &selection->views[selection->views[cell].owner];
    Subject *subject = &selection->subject;
    subject->cell = &selection->profile->cells.at[selection->views[cell].owner];
    subject->span = span;
    subject->is_frame = is_frame;
    subject->time_ns = time_ns;
    subject->name = view->stack.last.text;
    subject->phase = view->phase == NO_INDEX ? NULL : selection->views[view->phase].stack.last.text;
    subject->stack = &view->stack;
}

static ALWAYS_INLINE int64_t span_call_start(const Span *span, bool is_frame)
{
    return is_frame ? span->call_start_ns : span->start_ns;
}

static ALWAYS_INLINE bool selection_keeps(Selection *selection, const Span *span, bool is_frame)
{
    Verdict verdict = selection->views[span->cell].verdict;
    if (verdict != DEPENDS)
        return verdict == KEPT;
    selection_focus(selection, span->cell, span, is_frame, span_call_start(span, is_frame));
    return expr_is_true(expr_finish(selection->filter, &selection->subject,
                                    selection->slots + span->cell * selection->slot_count));
}

/* Returns the start of the step of time that holds `time_ns`. Most often it is the last one again.
 */
static ALWAYS_INLINE int64_t selection_step_start(Selection *selection, int64_t time_ns)
{
    int64_t step_ns = selection->plan->step_ns;
    if (G_UNLIKELY(time_ns < selection->step_start_ns ||
                   time_ns - selection->step_start_ns >= step_ns))
        selection->step_start_ns =
            time_ns -
            ((time_ns - selection->subject.experiment->origin_ns) % step_ns + step_ns) % step_ns;
    return selection->step_start_ns;
}

uint32_t selection_find_node(Selection *selection, uint32_t cell, const Span *span, bool is_frame,
                             int64_t time_ns);

/* Returns the node for a record, or for the part of it at `time_ns`. This may move the nodes. */
static ALWAYS_INLINE uint32_t selection_node(Selection *selection, uint32_t cell, const Span *span,
                                             bool is_frame, int64_t time_ns)
{
    const CellView *view = &selection->views[cell];
    if (G_LIKELY(selection->varying_count == 0 && view->node != NO_INDEX))
        return view->node;
    if (selection->varies_only_by_time && view->node != NO_INDEX &&
        view->variant == (uint64_t)selection_step_start(selection, time_ns))
        return view->node;
    return selection_find_node(selection, cell, span, is_frame, time_ns);
}

/* Whether a cell's records are the node's own, rather than only part of its total. */
static ALWAYS_INLINE bool selection_is_own(const Selection *selection, uint32_t cell)
{
    const CellView *view = &selection->views[cell];
    return selection->plan->query->shape != SHAPE_PHASES || view->phase == view->owner;
}

/* Steps through the parts of [from, to) that the time range keeps, cut at each step if the query
 * groups by time. Start with `{.hint = ...}` and `to_ns` as the start. */
typedef struct {
    int64_t from_ns, to_ns;
    size_t hint;
} Slice;

static ALWAYS_INLINE bool selection_next_slice(Selection *selection, Slice *slice, int64_t end_ns)
{
    if (slice->to_ns >= end_ns)
        return false;
    slice->hint = ramp_find(&selection->range, slice->to_ns, slice->hint);
    if (slice->hint == selection->range.length)
        return false;
    const RampStretch *kept = &selection->range.at[slice->hint];
    slice->from_ns = MAX(slice->to_ns, kept->start_ns);
    slice->to_ns = MIN(end_ns, kept->end_ns);
    if (selection->plan->by_time) {
        int64_t step_end_ns =
            selection_step_start(selection, slice->from_ns) + selection->plan->step_ns;
        slice->to_ns = MIN(slice->to_ns, step_end_ns);
    }
    return slice->from_ns < slice->to_ns;
}

static ALWAYS_INLINE bool selection_has_instant(const Selection *selection, int64_t time_ns,
                                                size_t *hint)
{
    *hint = ramp_find(&selection->range, time_ns, *hint);
    return *hint < selection->range.length && selection->range.at[*hint].start_ns <= time_ns;
}

/* The passes that fill the tree. */
bool fold_records(Selection *selection, GError **error);
void fold_walls(Selection *selection);
void fold_capacities(Selection *selection);

/* The parts of fold_walls() for a snapshot. The second returns whether the filter keeps the whole
 * host; if it keeps a part, the wall of <Total> is unknown. */
void fold_saved_walls(Selection *selection);
bool fold_saved_total(Selection *selection);

/* Once all hosts are merged, clears the walls that some host of a snapshot could not give. */
void tree_forget_unknown_walls(Tree *tree);
