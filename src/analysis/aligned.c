#include "analysis/aligned.h"

#include "query/views.h"

char *filter_and(const char *a, const char *b)
{
    return a && b ? g_strdup_printf("(%s) && (%s)", a, b) : g_strdup(a ? a : b);
}

char *filter_and_name(const char *filter, const char *name)
{
    g_autoptr(GString) named = g_string_new("name == ");
    expr_append_string(named, name);
    return filter_and(filter, named->str);
}

/* A function's wall is a union over its paths, so it takes a question of its own. */
static bool add_function_walls(const Question *question, Query query, Tree *functions,
                               GError **error)
{
    query.shape = SHAPE_GROUPS;
    query.keys[0] = "function";
    query.keys[1] = NULL;
    query.wants &= WANT_WALL | WANT_PHASE_WALL;
    g_autofree char *narrowed =
        question->only_name ? filter_and_name(query.filter, question->only_name) : NULL;
    query.filter = narrowed ? narrowed : query.filter;
    g_autoptr(Tree) walls = query_run(question->experiments, &query, error);
    for (uint32_t node = narrowed ? 1 : 0; walls && node < walls->nodes.length; node++) {
        uint32_t same =
            node == 0 ? 0
                      : id_map_get(&functions->child_index,
                                   id_pair(0, tree_label(functions, tree_label_of(walls, node))));
        for (Measure which = NODE_WALL_UJ; same != NO_INDEX && which <= NODE_WALL_NS; which++)
            functions->nodes.at[same].self.of[which] = walls->nodes.at[node].self.of[which];
    }
    if (walls)
        functions->nodes.at[0].self.recorded |= walls->nodes.at[0].self.recorded & WALL_IS_UNKNOWN;
    return walls != NULL;
}

/* Seconds, and experiments, follow one another. */
static bool is_in_sequence(const char *key)
{
    return g_str_equal(key, "second") || g_str_equal(key, "experiment");
}

/* The watts of rows in sequence do not add up, so the rows above them take a question of their own.
 */
static bool correct_mean_power(const Question *question, Query query, Tree *tree, GError **error)
{
    size_t level = g_strv_length((char **)query.keys);
    query.shape = SHAPE_GROUPS;
    query.wants = 0;
    while (level-- > 0 && tree->nodes.at[0].total.of[SUM_MEAN_NW] > 0) {
        bool is_needed = is_in_sequence(query.keys[level]);
        query.keys[level] = NULL;
        g_autoptr(Tree) above = is_needed ? query_run(question->experiments, &query, error) : NULL;
        if (is_needed && !above)
            return false;
        g_autofree uint32_t *same = above ? g_new0(uint32_t, above->nodes.length) : NULL;
        for (uint32_t i = 0; above && i < above->nodes.length; i++) {
            if (i > 0)
                same[i] = id_map_get(&tree->child_index,
                                     id_pair(same[above->nodes.at[i].parent],
                                             tree_label(tree, tree_label_of(above, i))));
            if (same[i] != NO_INDEX)
                tree->nodes.at[same[i]].self.of[SUM_MEAN_NW] =
                    tree->nodes.at[same[i]].total.of[SUM_MEAN_NW] =
                        above->nodes.at[i].total.of[SUM_MEAN_NW];
        }
    }
    return true;
}

static Tree *answer(const Question *question, Query query, GError **error)
{
    if (question->view == VIEW_TREE) {
        g_autoptr(Tree) tree = query_run(question->experiments, &query, error);
        return tree && correct_mean_power(question, query, tree, error) ? g_steal_pointer(&tree)
                                                                        : NULL;
    }
    Query by_path = query;
    by_path.wants &= ~(unsigned)(WANT_WALL | WANT_PHASE_WALL);
    g_autoptr(Tree) paths = query_run(question->experiments, &by_path, error);
    if (!paths)
        return NULL;
    if (question->view == VIEW_INVERTED)
        return tree_inverted(paths, error);
    g_autoptr(Tree) view = question->view == VIEW_PANELS ? tree_of_panels(paths, question->chain)
                                                         : tree_of_functions(paths);
    if (query.wants != by_path.wants && !add_function_walls(question, query, view, error))
        return NULL;
    return g_steal_pointer(&view);
}

static uint32_t add_node(Aligned *aligned, uint32_t parent, const Label *label)
{
    uint32_t index = (uint32_t)aligned->nodes.length;
    vector_push(aligned->nodes, (AlignedNode){parent, NO_INDEX, NO_INDEX, label, !label});
    vector_extend(aligned->cells, aligned->nodes.length * aligned->trees.length);
    return index;
}

static uint32_t add_child(Aligned *aligned, uint32_t parent, const Label *label)
{
    uint32_t index = add_node(aligned, parent, label);
    AlignedNode *above = &aligned->nodes.at[parent];
    aligned->nodes.at[index].is_whole = above->is_whole && label->is_whole;
    aligned->nodes.at[index].next_sibling = above->first_child;
    return above->first_child = index;
}

static uint32_t identify(Tree *identities, Label label, bool across_runs)
{
    char number[24];
    if (across_runs && label.matches_by_number && !label.is_none) {
        g_snprintf(number, sizeof number, "%" PRId64, label.number);
        label.text = number;
    }
    return tree_label(identities, &label);
}

static void align(Aligned *aligned)
{
    size_t count = aligned->trees.length;
    g_autoptr(Tree) identities = tree_new();
    g_auto(IdMap) children = {0};
    add_node(aligned, NO_INDEX, NULL);
    for (size_t slot = 0; slot < count; slot++) {
        const Tree *tree = aligned->trees.at[slot];
        g_autofree uint32_t *nodes = g_new0(uint32_t, tree->nodes.length);
        aligned->cells.at[slot] = &tree->nodes.at[0];
        for (uint32_t i = 1; i < tree->nodes.length; i++) {
            const Label *label = tree_label_of(tree, i);
            uint32_t parent = nodes[tree->nodes.at[i].parent];
            uint64_t key =
                count == 1 ? 0
                           : id_pair(parent, identify(identities, *label, aligned->run_count > 1));
            nodes[i] = id_map_get(&children, key);
            if (nodes[i] == NO_INDEX) {
                nodes[i] = add_child(aligned, parent, label);
                if (count > 1)
                    id_map_set(&children, key, nodes[i]);
            }
            aligned->cells.at[nodes[i] * count + slot] = &tree->nodes.at[i];
        }
    }
}

static size_t variant_of(const Aligned *aligned, const MetricColumn *column)
{
    size_t variant = 0;
    while (variant < aligned->variants.length &&
           !qualifiers_equal(&aligned->variants.at[variant], &column->qualifiers))
        variant++;
    return variant;
}

Aligned *aligned_new(const Question *question, const MetricList *const *lists, GError **error)
{
    g_autoptr(Aligned) aligned = g_new0(Aligned, 1);
    Query query = question->query;
    aligned->owned = g_ptr_array_new_with_free_func(g_free);
    aligned->run_count = question->runs ? question->run_count : 1;
    vector_push(aligned->variants, (Qualifiers){0});
    for (; *lists; lists++) {
        query.wants |= metric_list_wants(*lists);
        FOR_EACH (column, **lists)
            if (variant_of(aligned, column) == aligned->variants.length)
                vector_push(aligned->variants, column->qualifiers);
    }
    if (query.shape == SHAPE_PHASES && query.wants & WANT_WALL && !query.filter && !query.keys[0])
        query.wants = (query.wants & ~(unsigned)WANT_WALL) | WANT_PHASE_WALL;
    for (size_t run = 0; run < aligned->run_count; run++) {
        g_autofree char *run_filter =
            filter_and(question->query.filter, question->runs ? question->runs[run].filter : NULL);
        query.experiment = question->runs ? question->runs[run].experiment : query.experiment;
        FOR_EACH (variant, aligned->variants) {
            g_autofree char *qualified =
                metric_column_filter(&(MetricColumn){.qualifiers = *variant});
            g_autofree char *filter = filter_and(run_filter, qualified);
            query.filter = filter;
            if (!*vector_push(aligned->trees, answer(question, query, error)))
                return NULL;
        }
    }
    align(aligned);
    return g_steal_pointer(&aligned);
}

void aligned_free(Aligned *aligned)
{
    if (!aligned)
        return;
    FOR_EACH (tree, aligned->trees)
        tree_free(*tree);
    vector_free(aligned->trees);
    vector_free(aligned->nodes);
    vector_free(aligned->variants);
    vector_free(aligned->cells);
    g_ptr_array_unref(aligned->owned);
    g_free(aligned);
}

const Node *aligned_node(const Aligned *aligned, uint32_t node, size_t run)
{
    return aligned->cells.at[node * aligned->trees.length + run * aligned->variants.length];
}

Value aligned_value(const Aligned *aligned, uint32_t node, size_t run, const MetricColumn *column,
                    bool is_own)
{
    const Node *unqualified = aligned_node(aligned, node, run);
    if (!unqualified && column->flavor != FLAVOR_STATIC)
        return value_absent();
    size_t variant = aligned->variants.length == 1 ? 0 : variant_of(aligned, column);
    MetricRow row = {
        aligned->cells.at[node * aligned->trees.length + run * aligned->variants.length + variant],
        aligned->nodes.at[node].label, aligned->nodes.at[node].is_whole};
    if (G_LIKELY(row.node && !is_own))
        return metric_value(column->metric, column->flavor, &row);
    Node changed = {.self.recorded = unqualified ? unqualified->self.recorded : 0};
    if (row.node)
        changed.self = row.node->self;
    changed.total =
        row.node && column->flavor != FLAVOR_ATTRIBUTED ? row.node->total : changed.self;
    row.node = &changed;
    return metric_value(column->metric, column->flavor, &row);
}

uint32_t aligned_add_sum(Aligned *aligned, const char *name, const uint32_t *nodes, size_t count,
                         bool are_nested)
{
    const AlignedNode first = aligned->nodes.at[nodes[0]];
    Label *label = g_new(Label, 1);
    *label = (Label){.key = first.label->key, .text = name, .is_none = true};
    g_ptr_array_add(aligned->owned, label);
    uint32_t sum = add_node(aligned, first.parent, label);
    size_t slots = aligned->trees.length;
    aligned->nodes.at[sum].is_whole = first.is_whole;
    for (size_t slot = 0; slot < slots; slot++) {
        Node *node = g_new0(Node, 1);
        g_ptr_array_add(aligned->owned, node);
        for (size_t i = 0; i < count; i++) {
            const Node *part = aligned->cells.at[nodes[i] * slots + slot];
            if (part) {
                measures_add(&node->self, &part->self, false);
                measures_add(&node->total, are_nested ? &part->self : &part->total, false);
            }
        }
        if (first.is_whole && count > 1 && is_in_sequence(label->key)) /* It has no power. */
            node->self.of[SUM_COVERED_NS] = node->self.of[SUM_REST_NS] =
                node->total.of[SUM_COVERED_NS] = node->total.of[SUM_REST_NS] = 0;
        node->self.recorded = aligned->cells.at[slot]->self.recorded &
                              ~(unsigned)RECORDED_SPANS; /* It has no wall. */
        aligned->cells.at[sum * slots + slot] = node;
    }
    return sum;
}
