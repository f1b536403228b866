/* tree-sort.c: one order for a tree, whichever threads and ranks made it. Without it, each reader
 * that breaks a tie or adds reals would have to impose its own. */
#include "query/tree.h"

static int compare_labels(const void *left, const void *right, void *data)
{
    const Tree *tree = data;
    const Label *a = &tree->labels.at[*(const uint32_t *)left];
    const Label *b = &tree->labels.at[*(const uint32_t *)right];
    int order = a->key != b->key ? strcmp(a->key, b->key) : COMPARE(b->has_number, a->has_number);
    return order ? order : label_compare(a, b);
}

/* Adds the labels to `sorted` in order, and returns their new indices. */
static uint32_t *sort_labels(const Tree *tree, Tree *sorted)
{
    size_t count = tree->labels.length;
    g_autofree uint32_t *order = g_new(uint32_t, count + 1);
    uint32_t *indices = g_new(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    g_qsort_with_data(order, (int)count, sizeof *order, compare_labels, (void *)tree);
    for (uint32_t i = 0; i < count; i++)
        indices[order[i]] = tree_label(sorted, &tree->labels.at[order[i]]);
    return indices;
}

static int compare_pairs(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void tree_sort(Tree *tree)
{
    g_autoptr(Tree) sorted = tree_new();
    g_autofree uint32_t *labels = sort_labels(tree, sorted);
    g_autofree uint32_t *origins = g_new0(uint32_t, tree->nodes.length);
    VECTOR(uint64_t) children = {0};
    vector_reserve(sorted->nodes, tree->nodes.length);
    for (uint32_t node = 0; node < sorted->nodes.length; node++) {
        Node *origin = &tree->nodes.at[origins[node]];
        sorted->nodes.at[node].self = origin->self;
        sorted->nodes.at[node].total = origin->total;
        origin->self.durations = NULL;
        children.length = 0;
        FOR_EACH_CHILD (child, tree, origins[node])
            vector_push(children, id_pair(labels[tree->nodes.at[child].label], child));
        vector_sort(children, compare_pairs);
        FOR_EACH (child, children)
            origins[tree_add_child(sorted, node, (uint32_t)(*child >> 32))] = (uint32_t)*child;
    }
    vector_free(children);
    Tree unsorted = *tree;
    *tree = *sorted;
    *sorted = unsorted;
}
