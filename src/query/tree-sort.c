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

/* Returns the nodes level by level, with each one's children in order of label. */
static uint32_t *order_nodes(const Tree *tree)
{
    uint32_t *order = g_new0(uint32_t, tree->nodes.length);
    VECTOR(uint64_t) children = {0};
    for (size_t next = 0, count = 1; next < count; next++) {
        children.length = 0;
        FOR_EACH_CHILD (child, tree, order[next])
            vector_push(children, id_pair(tree->nodes.at[child].label, child));
        vector_sort(children, compare_pairs);
        FOR_EACH (child, children)
            order[count++] = (uint32_t)*child;
    }
    vector_free(children);
    return order;
}

/* The nodes move in place, since they may take gigabytes. */
static void move_nodes(Tree *tree, uint32_t *places)
{
    Node *nodes = tree->nodes.at;
    for (uint32_t i = 1; i < tree->nodes.length; i++)
        nodes[i].parent = places[nodes[i].parent];
    for (uint32_t i = 1; i < tree->nodes.length; i++) {
        for (uint32_t place = places[i]; place != i; place = places[i]) {
            Node displaced = nodes[place];
            nodes[place] = nodes[i];
            nodes[i] = displaced;
            places[i] = places[place];
            places[place] = place;
        }
    }
}

static void link_nodes(Tree *tree)
{
    Node *nodes = tree->nodes.at;
    id_map_clear(&tree->child_index);
    nodes[0].first_child = NO_INDEX;
    for (uint32_t i = 1; i < tree->nodes.length; i++) {
        nodes[i].first_child = NO_INDEX;
        nodes[i].next_sibling = nodes[nodes[i].parent].first_child;
        nodes[nodes[i].parent].first_child = i;
        id_map_set(&tree->child_index, id_pair(nodes[i].parent, nodes[i].label), i);
    }
}

void tree_sort(Tree *tree)
{
    size_t count = tree->nodes.length;
    g_autoptr(Tree) other = tree_new();
    g_autofree uint32_t *labels = sort_labels(tree, other);
    /* The tree takes the sorted labels, and leaves its old ones to be freed. */
    Tree old = *tree;
    *tree = *other;
    tree->nodes = old.nodes;
    tree->child_index = old.child_index;
    old.nodes = other->nodes;
    old.child_index = other->child_index;
    *other = old;
    for (size_t i = 1; i < count; i++)
        tree->nodes.at[i].label = labels[tree->nodes.at[i].label];

    g_autofree uint32_t *order = order_nodes(tree);
    g_autofree uint32_t *places = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        places[order[i]] = i;
    move_nodes(tree, places);
    link_nodes(tree);
}
