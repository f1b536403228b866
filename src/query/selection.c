#include "query/selection.h"

#include <math.h>

static bool is_shown(const Query *query, const Function *function)
{
    return !query->backends || function->role == ROLE_UNTRACED ||
           g_strv_contains(query->backends, function->backend);
}

/* Returns the label of each function, or NO_INDEX for one that is hidden. */
static uint32_t *label_functions(Selection *selection)
{
    const Query *query = selection->plan->query;
    Profile *profile = selection->profile;
    uint32_t *labels = g_new0(uint32_t, profile->functions.length);
    g_autoptr(GString) scratch = g_string_new(NULL);
    FOR_EACH (cell, profile->cells) /* Kernels that never ran need no name. */
        labels[cell->function] = true;
    for (uint32_t i = 0; i < profile->functions.length; i++) {
        const Function *function = &profile->functions.at[i];
        labels[i] =
            !labels[i] || !is_shown(query, function)
                ? NO_INDEX
                : tree_label(selection->tree, &(Label){.key = function_key(),
                                                       .text = function_display_name(
                                                           profile, i, query->style,
                                                           selection->plan->renames, scratch),
                                                       .backend = function->backend,
                                                       .kind = function->kind,
                                                       .role = function->role});
    }
    return labels;
}

static void describe_cells(Selection *selection)
{
    const Profile *profile = selection->profile;
    g_autofree uint32_t *labels = label_functions(selection);
    selection->views = g_new(CellView, profile->cells.length);
    for (uint32_t i = 0; i < profile->cells.length; i++) {
        const Cell *cell = &profile->cells.at[i];
        const Function *function = &profile->functions.at[cell->function];
        const CellView *above = cell->depth > 1 ? &selection->views[cell->parent] : NULL;
        uint32_t caller = above ? above->owner : NO_INDEX;
        CellView *view = &selection->views[i];
        *view = (CellView){.owner = caller,
                           .phase = above ? above->phase : NO_INDEX,
                           .label = labels[cell->function],
                           .node = NO_INDEX};
        if (view->label == NO_INDEX) {
            view->verdict = caller != NO_INDEX && function->kind == KIND_HOST ? KEPT : DROPPED;
            continue;
        }
        view->owner = i;
        view->verdict =
            function->role != ROLE_CPU || selection->plan->query->wants & WANT_CPU ? KEPT : DROPPED;
        view->stack = (ExprList){expr_text(selection->tree->labels.at[view->label].text),
                                 caller == NO_INDEX ? NULL : &selection->views[caller].stack};
        if (function->role == ROLE_PHASE)
            view->phase = i;
    }
}

/* Evaluates for each cell what does not vary, and returns the slots. Sets verdicts if `judges`. */
static ExprValue *fold_expression(Selection *selection, const Expr *expr, Evaluator *evaluator,
                                  bool judges)
{
    size_t slot_count = expr_slot_count(expr);
    ExprValue *slots = g_new0(ExprValue, selection->profile->cells.length * slot_count + 1);
    for (uint32_t cell = 0; cell < selection->profile->cells.length; cell++) {
        CellView *view = &selection->views[cell];
        if (view->verdict == DROPPED)
            continue;
        selection_focus(selection, cell, NULL, false, 0);
        ExprValue value = expr_fold(evaluator, &selection->subject, slots + cell * slot_count);
        if (judges)
            view->verdict = value.type == EXPR_PENDING ? DEPENDS
                            : expr_is_true(value)      ? KEPT
                                                       : DROPPED;
    }
    return slots;
}

static int64_t occurrence_bound(int64_t bound, int64_t count)
{
    return bound < 0 ? count + bound : bound;
}

static void find_frame_range(Selection *selection, const TimeRange *range)
{
    const Profile *profile = selection->profile;
    size_t thread_count = profile->facts.threads.length;
    g_autofree bool *is_named = g_new(bool, profile->cells.length);
    g_autofree int64_t *counts = g_new0(int64_t, 2 * thread_count + 1);
    int64_t *seen = counts + thread_count;
    for (uint32_t cell = 0; cell < profile->cells.length; cell++) {
        is_named[cell] = selection->views[cell].owner == cell &&
                         profile_function_of(profile, cell)->kind == KIND_HOST &&
                         g_str_equal(selection->views[cell].stack.last.text, range->frame);
        if (is_named[cell])
            counts[profile->cells.at[cell].thread] +=
                measure(&profile->cells.at[cell].own, SUM_CALLS);
    }
    FOR_EACH (span, profile->frames) {
        if (!is_named[span->cell] || !(span->counts & COUNTS_CALL))
            continue;
        uint32_t thread = profile->cells.at[span->cell].thread;
        int64_t occurrence = seen[thread]++;
        if (occurrence >= occurrence_bound(range->first, counts[thread]) &&
            occurrence < occurrence_bound(range->end, counts[thread]))
            ramp_unite(&selection->range, span->call_start_ns, span->call_end_ns);
    }
}

static void find_range(Selection *selection)
{
    const TimeRange *range = &selection->plan->query->range;
    Wide origin_ns = selection->subject.experiment->origin_ns;
    if (!range->is_set)
        ramp_unite(&selection->range, 0, INT64_MAX);
    else if (range->frame)
        find_frame_range(selection, range);
    else
        ramp_unite(&selection->range, (int64_t)CLAMP(origin_ns + range->from_ns, 0, INT64_MAX),
                   (int64_t)CLAMP(origin_ns + range->to_ns, 0, INT64_MAX));
}

Selection *selection_new(const Plan *plan, const Experiments *experiments, size_t experiment,
                         const Host *host)
{
    Selection *selection = g_new(Selection, 1);
    *selection = (Selection){.plan = plan,
                             .profile = host->profile,
                             .tree = tree_new(),
                             .groupings = g_new0(GroupingState, plan->groupings.length + 1)};
    selection->subject = (Subject){.experiment = experiments->list.at[experiment],
                                   .experiment_number = (uint32_t)experiment + 1,
                                   .host = host,
                                   .profile = host->profile,
                                   .step_ns = plan->step_ns,
                                   .texts = g_string_chunk_new(256),
                                   .text_index = &selection->text_index,
                                   .made_texts = g_ptr_array_new()};
    selection->step_start_ns = selection->subject.experiment->origin_ns;
    describe_cells(selection);
    find_range(selection);
    if (plan->filter) {
        selection->filter = evaluator_new(plan->filter, key_resolve);
        selection->slot_count = expr_slot_count(plan->filter);
        selection->slots = fold_expression(selection, plan->filter, selection->filter, true);
    }
    FOR_EACH (grouping, plan->groupings) {
        GroupingState *state = &selection->groupings[grouping - plan->groupings.at];
        selection->varying_count += grouping->varies;
        if (grouping->expr) {
            state->evaluator = evaluator_new(grouping->expr, key_resolve);
            state->slots = fold_expression(selection, grouping->expr, state->evaluator, false);
        }
    }
    selection->varies_only_by_time = plan->by_time && selection->varying_count == 1;
    return selection;
}

void selection_free(Selection *selection)
{
    if (!selection)
        return;
    for (size_t i = 0; i < selection->plan->groupings.length; i++) {
        evaluator_free(selection->groupings[i].evaluator);
        g_free(selection->groupings[i].slots);
        id_map_clear(&selection->groupings[i].labels);
    }
    g_free(selection->groupings);
    evaluator_free(selection->filter);
    g_free(selection->slots);
    g_free(selection->views);
    g_string_chunk_free(selection->subject.texts);
    g_ptr_array_unref(selection->subject.made_texts);
    id_map_clear(&selection->text_index);
    id_map_clear(&selection->paths);
    vector_free(selection->first_cells);
    vector_free(selection->climb);
    vector_free(selection->range);
    tree_free(selection->tree);
    g_free(selection);
}

static uint32_t make_label(Selection *selection, const Grouping *grouping, ExprValue value)
{
    unsigned traits = grouping->key ? grouping->key->traits : 0;
    g_autoptr(GString) number = g_string_new(NULL);
    Label label = {.key = grouping->name,
                   .text = "<none>",
                   .is_none = value.type == EXPR_ABSENT,
                   .is_whole = traits & KEY_IS_WHOLE,
                   .matches_by_number = traits & KEY_BY_NUMBER};
    if (value.type == EXPR_TEXT) {
        label.text = value.text;
    } else if (value.type == EXPR_INTEGER) {
        append_integer(number, value.integer);
        label.text = grouping->key && grouping->key->text
                         ? grouping->key->text(&selection->subject, value.integer)
                         : number->str;
        label.has_number = true;
        label.number = value.integer;
    } else if (value.type == EXPR_REAL) {
        append_real(number, value.real);
        label.text = number->str;
    }
    return tree_label(selection->tree, &label);
}

/* The subject must be focused on `cell`. */
static ALWAYS_INLINE uint32_t label_of(Selection *selection, size_t index, uint32_t cell)
{
    const Grouping *grouping = &selection->plan->groupings.at[index];
    GroupingState *state = &selection->groupings[index];
    if (grouping->name == function_key())
        return selection->views[selection->views[cell].owner].label;
    ExprValue value = grouping->key
                          ? grouping->key->value(&selection->subject)
                          : expr_finish(state->evaluator, &selection->subject,
                                        state->slots + cell * expr_slot_count(grouping->expr));
    if (value.type == EXPR_INTEGER && grouping->key && grouping->key->group)
        value.integer = grouping->key->group(value.integer);
    if (value.type == EXPR_REAL && value.real == floor(value.real))
        value = expr_integer(round_bounded(value.real));
    /* The names of results differ between back ends, so they are not remembered by number. */
    if (!grouping->varies && value.type == EXPR_INTEGER && grouping->key && grouping->key->needs)
        return make_label(selection, grouping, value);
    uint64_t key = value.type == EXPR_ABSENT ? UINT64_C(1) << 63 : (uint64_t)value.integer;
    uint32_t label = id_map_get(&state->labels, key);
    if (G_UNLIKELY(label == NO_INDEX)) {
        label = make_label(selection, grouping, value);
        id_map_set(&state->labels, key, label);
    }
    return label;
}

static uint32_t add_node(Selection *selection, uint32_t parent, uint32_t label, uint32_t cell)
{
    uint32_t node = tree_child(selection->tree, parent, label);
    if (node >= selection->first_cells.length) {
        vector_extend(selection->first_cells, (size_t)node + 1);
        selection->first_cells.at[node] = cell;
        selection->tree->nodes.at[node].self.recorded = selection->tree->nodes.at[0].self.recorded;
    }
    return node;
}

/* Returns the cell that stands for `cell` on a path of the query's shape, or NO_INDEX. */
static uint32_t step_of(const Selection *selection, uint32_t cell)
{
    return selection->plan->query->shape == SHAPE_PHASES ? selection->views[cell].phase
                                                         : selection->views[cell].owner;
}

static uint32_t path_node(Selection *selection, uint32_t group, uint32_t cell)
{
    uint32_t node = NO_INDEX;
    selection->climb.length = 0;
    for (cell = step_of(selection, cell);
         cell != NO_INDEX &&
         (node = id_map_get(&selection->paths, id_pair(group, cell))) == NO_INDEX;) {
        const Cell *step = &selection->profile->cells.at[cell];
        vector_push(selection->climb, cell);
        cell = step->depth > 1 ? step_of(selection, step->parent) : NO_INDEX;
    }
    for (node = node == NO_INDEX ? group : node; selection->climb.length > 0;
         selection->climb.length--) {
        cell = vector_last(selection->climb);
        node = add_node(selection, node, selection->views[cell].label, cell);
        id_map_set(&selection->paths, id_pair(group, cell), node);
    }
    return node;
}

uint32_t selection_find_node(Selection *selection, uint32_t cell, const Span *span, bool is_frame,
                             int64_t time_ns)
{
    const Plan *plan = selection->plan;
    CellView *view = &selection->views[cell];
    uint32_t labels[MAX_GROUPING_KEYS] = {0};
    uint64_t variant = 0;
    selection_focus(selection, cell, span, is_frame, time_ns);
    for (size_t i = 0; i < plan->groupings.length; i++) {
        if (plan->groupings.at[i].varies) {
            labels[i] = label_of(selection, i, cell);
            variant = variant << 32 | labels[i];
        }
    }
    if (selection->varies_only_by_time)
        variant = (uint64_t)selection_step_start(selection, time_ns);
    if (view->node != NO_INDEX && view->variant == variant && selection->varying_count <= 2)
        return view->node;
    uint32_t node = 0;
    for (size_t i = 0; i < plan->groupings.length; i++) {
        if (plan->by_time && g_str_equal(plan->groupings.at[i].name, "second"))
            view->above_steps = node;
        node =
            add_node(selection, node,
                     plan->groupings.at[i].varies ? labels[i] : label_of(selection, i, cell), cell);
    }
    view->variant = variant;
    return view->node =
               plan->query->shape == SHAPE_GROUPS ? node : path_node(selection, node, cell);
}
