/* walls.c: the measures of a node that are unions of time, and so no sums over its children. */
#include "attribution/unions.h"
#include "query/selection.h"

typedef struct {
    Selection *selection;
    Gauges gauges;
    VECTOR(Union) unions; /* By node. */
    int64_t first_ns, last_ns;
} Walls;

static ALWAYS_INLINE void unite(Walls *walls, uint32_t node, int64_t from_ns, int64_t to_ns)
{
    vector_extend(walls->unions, (size_t)node + 1);
    union_add(&walls->unions.at[node], &walls->gauges, from_ns, to_ns);
}

/* A span counts toward its own node, and toward the groups that hold it. */
static ALWAYS_INLINE void add_span(Walls *walls, const Span *span, bool is_frame, size_t *hint)
{
    Selection *selection = walls->selection;
    size_t group_count = selection->plan->groupings.length;
    for (Slice slice = {.to_ns = span->start_ns, .hint = *hint};
         selection_next_slice(selection, &slice, span->end_ns);) {
        uint32_t node = selection_node(selection, span->cell, span, is_frame, slice.from_ns);
        const Tree *tree = selection->tree;
        if (node != 0 && selection_is_own(selection, span->cell))
            unite(walls, node, slice.from_ns, slice.to_ns);
        for (node = tree->nodes.at[node].parent; group_count > 0 && node != NO_INDEX && node != 0;
             node = tree->nodes.at[node].parent)
            if (tree_label_of(tree, node)->key != function_key() ||
                selection->plan->query->shape == SHAPE_GROUPS)
                unite(walls, node, slice.from_ns, slice.to_ns);
        walls->first_ns = MIN(walls->first_ns, slice.from_ns);
        walls->last_ns = MAX(walls->last_ns, slice.to_ns);
        *hint = slice.hint;
    }
}

/* A group has both frames and operations, and takes the longer of their unions. */
static void add_spans(Walls *walls, const Spans *spans, bool is_frame, bool only_phases)
{
    Selection *selection = walls->selection;
    size_t hint = 0;
    FOR_EACH (span, *spans) {
        const CellView *view = &selection->views[span->cell];
        if ((only_phases ? view->phase : view->owner) == span->cell &&
            selection_keeps(selection, span, is_frame))
            add_span(walls, span, is_frame, &hint);
    }
    FOR_EACH (time, walls->unions) {
        Measures *self = &selection->tree->nodes.at[time - walls->unions.at].self;
        union_close(time, &walls->gauges);
        if (time->wall_ns > measure(self, NODE_WALL_NS)) {
            self->of[NODE_WALL_NS] = (uint64_t)time->wall_ns;
            self->of[NODE_WALL_UJ] = (uint64_t)time->wall_uj;
        }
    }
    walls->unions.length = 0;
}

void fold_walls(Selection *selection)
{
    const Query *query = selection->plan->query;
    const Profile *profile = selection->profile;
    const HostFacts *facts = &profile->facts;
    Walls walls = {.selection = selection, .first_ns = INT64_MAX};
    if (query->range.is_set || query->wants & (WANT_WALL | WANT_PHASE_WALL))
        gauges_init(&walls.gauges, facts);
    if (query->wants & (WANT_WALL | WANT_PHASE_WALL)) {
        add_spans(&walls, &profile->frames, true, !(query->wants & WANT_WALL));
        if (!(facts->recorded & RECORDED_SPANS))
            fold_saved_walls(selection);
    }
    if (query->wants & WANT_WALL)
        add_spans(&walls, &profile->operations, false, false);

    /* That of <Total> runs from the first call to the last; under a filter, of those it keeps. */
    bool is_narrowed =
        query->filter && query->wants & WANT_WALL && facts->recorded & RECORDED_SPANS;
    Measures *root = &selection->tree->nodes.at[0].self;
    bool is_empty = query->filter && selection->tree->nodes.length == 1 &&
                    query->shape != SHAPE_PHASES && query->keys[0];
    if (query->filter && query->wants & WANT_WALL && !is_narrowed)
        is_empty = !fold_saved_total(selection);
    Slice slice = {.to_ns = is_narrowed ? walls.first_ns : facts->first_call_ns};
    while (!is_empty && selection_next_slice(selection, &slice,
                                             is_narrowed ? walls.last_ns : facts->last_call_ns)) {
        measure_add(root, NODE_WALL_NS, slice.to_ns - slice.from_ns);
        measure_add(root, NODE_WALL_UJ, gauges_energy(&walls.gauges, slice.from_ns, slice.to_ns));
    }
    if (!is_narrowed && !is_empty && !query->range.is_set)
        root->of[NODE_WALL_UJ] = (uint64_t)facts->wall_uj;
    gauges_clear(&walls.gauges);
    vector_free(walls.unions);
}

/* What the keys above a node fix. */
typedef struct {
    bool has_device, has_tile, is_nowhere;
    int64_t from_ns, to_ns;
} Scope;

static Scope narrow_scope(const Selection *selection, Scope scope, const Label *label)
{
    bool is_tile = g_str_has_suffix(label->key, "tile") && key_named(label->key);
    bool is_device = (g_str_has_suffix(label->key, "device") && key_named(label->key)) ||
                     g_str_equal(label->key, "host_tile");
    scope.has_device |= is_device;
    scope.has_tile |= is_tile;
    scope.is_nowhere |= (is_tile || is_device) && label->is_none;
    if (g_str_equal(label->key, "second")) {
        int64_t from_ns =
            selection->subject.experiment->origin_ns + label->number * selection->plan->step_ns;
        scope.from_ns = MAX(scope.from_ns, from_ns);
        scope.to_ns = MIN(scope.to_ns, from_ns + selection->plan->step_ns);
    }
    return scope;
}

/* A row of a card or tile has all of its tiles; any other row has those that the run used. */
static int64_t count_tiles(const HostFacts *facts, const Scope *scope, const Cell *example)
{
    const Place *own = example->place == NO_INDEX ? NULL : &facts->places.at[example->place];
    int64_t count = 0;
    FOR_EACH (place, facts->places) {
        if (!place_is_lane(facts, place) || scope->is_nowhere)
            continue;
        if (!scope->has_device && !scope->has_tile)
            count += place->is_used;
        else if (own && (!scope->has_device || place->device == own->device))
            count += !scope->has_tile || own->tile == WHOLE_CARD || place->tile == own->tile;
    }
    return count;
}

void fold_capacities(Selection *selection)
{
    const HostFacts *facts = &selection->profile->facts;
    Tree *tree = selection->tree;
    g_autofree Scope *scopes = g_new(Scope, tree->nodes.length);
    size_t hint = 0;
    scopes[0] = (Scope){.from_ns = facts->first_call_ns, .to_ns = facts->last_call_ns};
    for (uint32_t node = 0; node < tree->nodes.length; node++) {
        if (node > 0)
            scopes[node] = narrow_scope(selection, scopes[tree->nodes.at[node].parent],
                                        tree_label_of(tree, node));
        const Scope *scope = &scopes[node];
        const Cell *example =
            &selection->profile->cells.at[node > 0 ? selection->first_cells.at[node] : 0];
        if (scope->from_ns < scope->to_ns)
            tree->nodes.at[node].self.of[NODE_CAPACITY_NS] =
                (uint64_t)count_tiles(facts, scope, example) *
                (uint64_t)ramp_between(&selection->range, scope->from_ns, scope->to_ns, &hint);
    }
}
