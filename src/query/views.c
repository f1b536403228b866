#include "query/views.h"

void tree_walk_below(const Tree *tree, uint32_t top, NodeVisitor enter, NodeVisitor leave,
                     void *data)
{
    const Node *nodes = tree->nodes.at;
    for (uint32_t node = nodes[top].first_child; node != NO_INDEX;) {
        enter(data, node);
        if (nodes[node].first_child != NO_INDEX) {
            node = nodes[node].first_child;
            continue;
        }
        for (leave(data, node); nodes[node].next_sibling == NO_INDEX && nodes[node].parent != top;
             leave(data, node))
            node = nodes[node].parent;
        node = nodes[node].next_sibling;
    }
}

/* Returns a tree with the same root and the same labels, at the same indices. */
static Tree *tree_like(const Tree *original)
{
    Tree *tree = tree_new();
    FOR_EACH (label, original->labels)
        tree_label(tree, label);
    measures_merge(&tree->nodes.at[0].self, &original->nodes.at[0].self, SIDE_BY_SIDE);
    tree->nodes.at[0].total = original->nodes.at[0].total;
    return tree;
}

typedef struct {
    const Tree *paths;
    Tree *view;
    const char *const *chain;
    size_t chain_length;
    uint32_t *innermost; /* By label: its occurrence that is now open, or 0. */
    uint32_t *outer;     /* By node: the occurrence that it hid. */
    uint32_t *branch;    /* By node: its child that is now open. */
    uint32_t *caller;    /* By occurrence: its caller's node in the view. */
    bool with_neighbours;
} Flattening;

/* Returns the node that calls the chain if that ends at `node`; else NO_INDEX. */
static uint32_t match_chain(const Flattening *flattening, uint32_t node)
{
    if (!flattening->chain)
        return flattening->paths->nodes.at[node].parent;
    for (size_t i = flattening->chain_length; i-- > 0;
         node = flattening->paths->nodes.at[node].parent)
        if (node == 0 ||
            !g_str_equal(tree_label_of(flattening->paths, node)->text, flattening->chain[i]))
            return NO_INDEX;
    return node;
}

static uint32_t panel_of(Flattening *flattening, uint32_t node)
{
    return tree_child(flattening->view, 0, flattening->paths->nodes.at[node].label);
}

static uint32_t neighbour(Flattening *flattening, uint32_t occurrence, const char *key,
                          uint32_t node)
{
    Label label =
        node == 0
            ? (Label){.text = "<Total>", .kind = KIND_OTHER, .backend = g_intern_static_string("")}
            : *tree_label_of(flattening->paths, node);
    label.key = g_intern_static_string(key);
    Tree *view = flattening->view;
    uint32_t added = tree_child(view, panel_of(flattening, occurrence), tree_label(view, &label));
    view->nodes.at[added].self.recorded |= flattening->paths->nodes.at[occurrence].self.recorded;
    return added;
}

static Measures *total_of(const Flattening *flattening, uint32_t view_node)
{
    return &flattening->view->nodes.at[view_node].total;
}

/* What lies under an inner occurrence belongs to that one, and not to the outer. */
static void attribute_neighbours(Flattening *flattening, uint32_t node, uint32_t calling)
{
    const Node *nodes = flattening->paths->nodes.at;
    uint32_t outer = flattening->outer[node];
    flattening->caller[node] = neighbour(flattening, node, CALLERS_KEY, calling);
    measures_add(total_of(flattening, flattening->caller[node]), &nodes[node].total, false);
    FOR_EACH_CHILD (child, flattening->paths, node)
        measures_add(total_of(flattening, neighbour(flattening, node, CALLEES_KEY, child)),
                     &nodes[child].total, false);
    if (outer != 0) {
        measures_subtract(total_of(flattening, flattening->caller[outer]), &nodes[node].total);
        measures_subtract(total_of(flattening, neighbour(flattening, outer, CALLEES_KEY,
                                                         flattening->branch[outer])),
                          &nodes[node].total);
    }
}

static void enter_node(void *data, uint32_t index)
{
    Flattening *flattening = data;
    const Node *node = &flattening->paths->nodes.at[index];
    uint32_t calling = match_chain(flattening, index);
    flattening->branch[node->parent] = index;
    flattening->outer[index] = flattening->innermost[node->label];
    if (calling == NO_INDEX)
        return;
    flattening->innermost[node->label] = index;
    uint32_t panel = panel_of(flattening, index);
    measures_add(&flattening->view->nodes.at[panel].self, &node->self, true);
    flattening->view->nodes.at[panel].self.of[NODE_CAPACITY_NS] =
        flattening->paths->nodes.at[0].self.of[NODE_CAPACITY_NS];
    if (flattening->outer[index] == 0)
        measures_add(total_of(flattening, panel), &node->total, false);
    if (flattening->with_neighbours)
        attribute_neighbours(flattening, index, calling);
}

static void leave_node(void *data, uint32_t node)
{
    Flattening *flattening = data;
    flattening->innermost[flattening->paths->nodes.at[node].label] = flattening->outer[node];
}

static Tree *flatten(const Tree *paths, const char *const *chain, bool with_neighbours)
{
    size_t count = paths->nodes.length;
    g_autofree uint32_t *indices = g_new0(uint32_t, 3 * count + paths->labels.length);
    Flattening flattening = {paths,
                             tree_like(paths),
                             chain,
                             chain ? g_strv_length((char **)chain) : 0,
                             indices + 3 * count,
                             indices,
                             indices + count,
                             indices + 2 * count,
                             with_neighbours};
    tree_walk(paths, enter_node, leave_node, &flattening);
    return flattening.view;
}

Tree *tree_of_functions(const Tree *paths)
{
    return flatten(paths, NULL, false);
}

Tree *tree_of_panels(const Tree *paths, const char *const *chain)
{
    return flatten(paths, chain, true);
}

Tree *tree_inverted(const Tree *paths, GError **error)
{
    static const Measures nothing;
    g_autoptr(Tree) view = tree_like(paths);
    for (uint32_t leaf = 1; leaf < paths->nodes.length; leaf++) {
        const Measures *self = &paths->nodes.at[leaf].self;
        if (memcmp(self->of, nothing.of, NODE_CAPACITY_NS * sizeof self->of[0]) == 0)
            continue;
        uint32_t target = 0;
        for (uint32_t node = leaf; node != 0; node = paths->nodes.at[node].parent) {
            target = tree_child(view, target, paths->nodes.at[node].label);
            measures_add(&view->nodes.at[target].self, self, true);
            measures_add(&view->nodes.at[target].total, self, false);
        }
        if (!tree_check_size(view, error))
            return NULL;
    }
    return g_steal_pointer(&view);
}
