/* fold.c: adds the records that a query keeps to its tree, from totals or from spans. */
#include "attribution/activity.h"
#include "attribution/gauges.h"
#include "attribution/meters.h"
#include "base/cancel.h"
#include "query/selection.h"

enum { SPANS_PER_CHECK = 1 << 16 };

/* The time in which a place's card was sampled, as its inverse. */
typedef struct {
    const Counter *counter;
    Ramp covered;
    double per_ns;
    int64_t step_start_ns; /* Of the step last asked about... */
    double per_step_ns;    /* ...and the same within it. */
} Sampled;

typedef struct {
    Selection *selection;
    const Profile *profile;
    bool with_histograms;
    Gauges gauges;
    Activity *activity;         /* NULL unless WANT_IDLE. */
    int64_t *occupied_until_ns; /* By place; NULL unless WANT_BUSY. */
    Sampled *sampled;           /* By place. */
    bool *is_cut;               /* By frame: its time is added stretch by stretch. */
    size_t hint;
} Fold;

static ALWAYS_INLINE Measures *target_of(Fold *fold, uint32_t cell, const Span *span, bool is_frame,
                                         int64_t time_ns)
{
    uint32_t index = selection_node(fold->selection, cell, span, is_frame, time_ns);
    Node *node = &fold->selection->tree->nodes.at[index];
    return selection_is_own(fold->selection, cell) ? &node->self : &node->total;
}

static double per_sampled_ns(const Selection *selection, const Sampled *sampled, int64_t from_ns,
                             int64_t to_ns)
{
    int64_t sampled_ns = 0;
    size_t hint = 0;
    for (size_t i = ramp_search(&selection->range, from_ns);
         i < selection->range.length && selection->range.at[i].start_ns < to_ns; i++)
        sampled_ns += ramp_between(&sampled->covered, MAX(from_ns, selection->range.at[i].start_ns),
                                   MIN(to_ns, selection->range.at[i].end_ns), &hint);
    return sampled_ns > 0 ? 1 / (double)sampled_ns : 0;
}

static void sampled_init(Sampled *sampled, const Selection *selection, const Place *place)
{
    const HostFacts *facts = &selection->profile->facts;
    const Counter *card = facts_find_counter(facts, COUNTER_ENERGY, place->device, WHOLE_CARD);
    *sampled = (Sampled){.counter = card ? card : meter_of_place(facts, place),
                         .step_start_ns = INT64_MIN};
    if (!sampled->counter || sampled->counter->covered_ns == 0)
        return;
    for (size_t i = 0; selection->plan->needs_spans && i < sampled->counter->windows.length; i++)
        ramp_unite(&sampled->covered, sampled->counter->windows.at[i].start_ns,
                   sampled->counter->windows.at[i].end_ns);
    sampled->per_ns = selection->plan->needs_spans
                          ? per_sampled_ns(selection, sampled, 0, INT64_MAX)
                          : 1 / (double)sampled->counter->covered_ns;
}

/* Joules over the time in which their card was sampled add up to the sum of the cards' mean watts.
 * Within a step of time that is the step's, so the nodes above the steps get a correction. */
static ALWAYS_INLINE void add_mean_power(Fold *fold, uint32_t cell, int64_t energy_uj,
                                         int64_t time_ns, Measures *into)
{
    Selection *selection = fold->selection;
    uint32_t place = fold->profile->cells.at[cell].place;
    if (energy_uj == 0 || place == NO_INDEX)
        return;
    Sampled *sampled = &fold->sampled[place];
    int64_t overall_nw = round_bounded((double)energy_uj * 1e12 * sampled->per_ns);
    if (!selection->plan->by_time) {
        measure_add(into, SUM_MEAN_NW, overall_nw);
        return;
    }
    int64_t start_ns = selection_step_start(selection, time_ns);
    if (sampled->step_start_ns != start_ns) {
        sampled->step_start_ns = start_ns;
        sampled->per_step_ns =
            per_sampled_ns(selection, sampled, start_ns, start_ns + selection->plan->step_ns);
    }
    int64_t in_step_nw = round_bounded((double)energy_uj * 1e12 * sampled->per_step_ns);
    measure_add(into, SUM_MEAN_NW, in_step_nw);
    measure_add(&selection->tree->nodes.at[selection->views[cell].above_steps].total, SUM_MEAN_NW,
                overall_nw - in_step_nw);
}

/* A hidden frame is no call, but its time falls to its caller. */
static void keep_only_time(Measures *measures)
{
    *measures = (Measures){.of = {[SUM_HOST_NS] = measures->of[SUM_HOST_NS],
                                  [SUM_IDLE_NS] = measures->of[SUM_IDLE_NS],
                                  [SUM_IDLE_UJ] = measures->of[SUM_IDLE_UJ],
                                  [SUM_STALL_NS] = measures->of[SUM_STALL_NS]}};
}

static void fold_totals(Fold *fold)
{
    static const Measures nothing;
    Selection *selection = fold->selection;
    unsigned wants = selection->plan->query->wants;
    for (uint32_t cell = 0; cell < fold->profile->cells.length; cell++) {
        if (selection->views[cell].verdict != KEPT)
            continue;
        Measures own = fold->profile->cells.at[cell].own;
        if (selection->views[cell].owner != cell)
            keep_only_time(&own);
        if (!(wants & WANT_UNTIMED))
            own.of[SUM_UNTIMED] = 0;
        /* What earlier questions had worked out must not change this answer. */
        for (Measure which = SUM_IDLE_NS; which <= SUM_EXPOSED_NS; which++)
            if (!(wants & (which < SUM_BUSY_NS ? WANT_IDLE : WANT_BUSY)))
                own.of[which] = 0;
        if (memcmp(own.of, nothing.of, sizeof own.of) == 0)
            continue;
        Measures *into = target_of(fold, cell, NULL, false, 0);
        measures_add(into, &own, fold->with_histograms && selection_is_own(selection, cell));
        add_mean_power(fold, cell, measure(&own, SUM_ENERGY_UJ), 0, into);
    }
}

/* Counts and durations belong to the range in which a record begins. */
static ALWAYS_INLINE void count_span(Fold *fold, const Span *span, bool is_frame, Measures *into)
{
    int64_t duration_ns =
        is_frame ? span->call_end_ns - span->call_start_ns : span->end_ns - span->start_ns;
    measures_count(into, span->counts, duration_ns, fold->profile->details.at[span->detail].bytes,
                   fold->with_histograms && selection_is_own(fold->selection, span->cell));
    if (!is_frame)
        measure_add(into, SUM_QUEUE_NS, span->start_ns - span->submit_ns);
}

/* Returns whether the frame's time is yet to be added. */
static ALWAYS_INLINE bool fold_frame(Fold *fold, const Span *span)
{
    Selection *selection = fold->selection;
    bool begins_within = selection_has_instant(selection, span->start_ns, &fold->hint);
    Slice slice = {.to_ns = span->start_ns, .hint = fold->hint};
    bool overlaps = selection_next_slice(selection, &slice, span->end_ns);
    /* A call that goes on under a shortened path for no time adds no row. */
    if ((!overlaps && !(begins_within && span->counts)) || !selection_keeps(selection, span, true))
        return false;
    bool is_whole = begins_within && slice.to_ns == span->end_ns && !fold->activity;
    if (begins_within) {
        Measures *into = target_of(fold, span->cell, span, true, span->start_ns);
        if (selection->views[span->cell].owner == span->cell)
            count_span(fold, span, true, into);
        if (is_whole)
            measure_add(into, SUM_HOST_NS, span->self_ns);
    }
    return !is_whole;
}

static void fold_stretch(void *data, uint32_t thread, uint32_t index, int64_t from_ns,
                         int64_t to_ns)
{
    Fold *fold = data;
    if (index == NO_INDEX ? !fold->activity : !fold->is_cut[index])
        return;
    Span untraced = {.start_ns = from_ns, .end_ns = to_ns};
    const Span *span = index == NO_INDEX ? &untraced : &fold->profile->frames.at[index];
    if (index == NO_INDEX) {
        untraced.cell = activity_root_cell(fold->activity, thread);
        if (!selection_keeps(fold->selection, span, false))
            return;
    }
    for (Slice slice = {.to_ns = from_ns, .hint = fold->hint};
         selection_next_slice(fold->selection, &slice, to_ns);) {
        fold->hint = slice.hint;
        if (index != NO_INDEX) {
            Measures *into = target_of(fold, span->cell, span, true, slice.from_ns);
            measure_add(into, SUM_HOST_NS, slice.to_ns - slice.from_ns);
            if (fold->activity)
                activity_charge(fold->activity, thread, slice.from_ns, slice.to_ns, into);
            continue;
        }
        Measures charged = {0}; /* <untraced> is a row only where it has something. */
        activity_charge(fold->activity, thread, slice.from_ns, slice.to_ns, &charged);
        if (charged.of[SUM_IDLE_NS] || charged.of[SUM_IDLE_UJ] || charged.of[SUM_STALL_NS])
            measures_add(target_of(fold, span->cell, span, false, slice.from_ns), &charged, false);
    }
}

/* What is known only of a whole cell is spread over its device time. */
static ALWAYS_INLINE void add_prorated(const Measures *cell, Measure which, int64_t device_ns,
                                       Measures *into)
{
    if (cell->of[which])
        measure_add(into, which,
                    round_bounded((double)measure(cell, which) * (double)device_ns /
                                  (double)measure(cell, SUM_DEVICE_NS)));
}

static ALWAYS_INLINE void fold_operation(Fold *fold, const Span *span, const EnergySlice *slices,
                                         size_t slice_count)
{
    Selection *selection = fold->selection;
    const Cell *cell = &fold->profile->cells.at[span->cell];
    if (selection->views[span->cell].owner != span->cell ||
        !selection_keeps(selection, span, false) ||
        (span->counts & COUNTS_UNTIMED && !(selection->plan->query->wants & WANT_UNTIMED)))
        return;
    if (selection_has_instant(selection, span->start_ns, &fold->hint))
        count_span(fold, span, false, target_of(fold, span->cell, span, false, span->start_ns));
    for (Slice slice = {.to_ns = span->start_ns, .hint = fold->hint};
         selection_next_slice(selection, &slice, span->end_ns);) {
        Measures *into = target_of(fold, span->cell, span, false, slice.from_ns);
        measure_add(into, SUM_DEVICE_NS, slice.to_ns - slice.from_ns);
        gauges_measure(&fold->gauges, cell->place, slice.from_ns, slice.to_ns, into);
        if (cell->own.of[SUM_COVERED_NS]) {
            Joules joules = operation_joules(span, slices, slice_count, slice.from_ns, slice.to_ns);
            measure_add(into, SUM_ENERGY_UJ, joules.energy_uj);
            measure_add(into, SUM_DYNAMIC_UJ, joules.dynamic_uj);
            add_mean_power(fold, span->cell, joules.energy_uj, slice.from_ns, into);
            add_prorated(&cell->own, SUM_ENERGY_ERROR_UJ, slice.to_ns - slice.from_ns, into);
        }
        if (fold->occupied_until_ns) {
            activity_occupy(&fold->profile->facts, fold->occupied_until_ns, cell->place,
                            slice.from_ns, slice.to_ns, into);
            add_prorated(&cell->own, SUM_EXPOSED_NS, slice.to_ns - slice.from_ns, into);
        }
    }
}

static void fold_rest(Fold *fold, const Span *rest)
{
    if (!selection_keeps(fold->selection, rest, false))
        return;
    for (Slice slice = {.to_ns = rest->start_ns, .hint = fold->hint};
         selection_next_slice(fold->selection, &slice, rest->end_ns);) {
        Measures *into = target_of(fold, rest->cell, rest, false, slice.from_ns);
        add_mean_power(fold, rest->cell,
                       rest_measure(fold->profile, rest, slice.from_ns, slice.to_ns, into),
                       slice.from_ns, into);
        fold->hint = slice.hint;
    }
}

static ALWAYS_INLINE bool may_go_on(const Fold *fold, size_t index, GError **error)
{
    return index % SPANS_PER_CHECK != 0 ||
           (cancel_check(error) && tree_check_size(fold->selection->tree, error));
}

static bool check_step_count(const Selection *selection, GError **error)
{
    const HostFacts *facts = &selection->profile->facts;
    int64_t end_ns = MAX(facts->end_ns, facts->last_call_ns);
    FOR_EACH (span, selection->profile->operations)
        end_ns = MAX(end_ns, span->end_ns);
    size_t hint = 0;
    int64_t steps =
        ramp_between(&selection->range, facts->begin_ns, end_ns, &hint) / selection->plan->step_ns;
    return steps <= MAX_TREE_NODES / 8 ||
           FAIL_WITH(
               error, ERROR_LIMIT,
               _("the run has more steps of time than the limit of %d; narrow it with timerange"),
               MAX_TREE_NODES / 8);
}

static bool fold_spans(Fold *fold, GError **error)
{
    const Profile *profile = fold->profile;
    bool has_cut_frames = fold->activity != NULL;
    if (fold->selection->plan->by_time && !check_step_count(fold->selection, error))
        return false;
    for (size_t i = 0; i < profile->frames.length; i++) {
        if (!may_go_on(fold, i, error))
            return false;
        if (fold->selection->views[profile->frames.at[i].cell].verdict != DROPPED &&
            fold_frame(fold, &profile->frames.at[i]))
            has_cut_frames = fold->is_cut[i] = true;
    }
    if (fold->activity)
        activity_visit_stretches(fold->activity, fold_stretch, fold);
    else if (has_cut_frames)
        profile_visit_stretches(profile, 0, 0, fold_stretch, fold);
    for (size_t i = 0, next_slice = 0; i < profile->operations.length; i++) {
        size_t count = 0;
        const EnergySlice *slices = operation_slices(profile, i, &next_slice, &count);
        if (!may_go_on(fold, i, error))
            return false;
        fold_operation(fold, &profile->operations.at[i], slices, count);
    }
    FOR_EACH (rest, profile->rests)
        fold_rest(fold, rest);
    return true;
}

bool fold_records(Selection *selection, GError **error)
{
    const Plan *plan = selection->plan;
    const HostFacts *facts = &selection->profile->facts;
    g_autofree Sampled *sampled = g_new0(Sampled, facts->places.length + 1);
    Fold fold = {selection, selection->profile, plan->query->wants & WANT_QUANTILES,
                 .sampled = sampled};
    FOR_EACH (place, facts->places)
        sampled_init(&sampled[place - facts->places.at], selection, place);
    if (!plan->needs_spans) {
        fold_totals(&fold);
        return true;
    }
    g_autoptr(Activity) activity =
        plan->query->wants & WANT_IDLE ? activity_new(fold.profile) : NULL;
    g_autofree int64_t *occupied_until_ns =
        plan->query->wants & WANT_BUSY ? g_new0(int64_t, facts->places.length + 1) : NULL;
    fold.occupied_until_ns = occupied_until_ns;
    g_autofree bool *is_cut = g_new0(bool, fold.profile->frames.length + 1);
    fold.activity = activity;
    fold.is_cut = is_cut;
    gauges_init(&fold.gauges, facts);
    gauges_add_clocks(&fold.gauges, fold.profile);
    bool is_folded = fold_spans(&fold, error);
    gauges_clear(&fold.gauges);
    for (size_t i = 0; i < facts->places.length; i++)
        vector_free(sampled[i].covered);
    return is_folded;
}
