#include "query/tree.h"

#include "base/bounds.h"

const char *function_key(void)
{
    static const char *key;
    if (g_once_init_enter(&key))
        g_once_init_leave(&key, g_intern_static_string("function"));
    return key;
}

Tree *tree_new(void)
{
    Tree *tree = g_new0(Tree, 1);
    tree->texts = g_string_chunk_new(1024);
    *vector_append(tree->nodes) = (Node){NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX};
    return tree;
}

void tree_free(Tree *tree)
{
    if (!tree)
        return;
    FOR_EACH (node, tree->nodes)
        measures_clear(&node->self);
    vector_free(tree->nodes);
    vector_free(tree->labels);
    g_string_chunk_free(tree->texts);
    id_map_clear(&tree->label_index);
    id_map_clear(&tree->child_index);
    g_free(tree);
}

uint32_t tree_label(Tree *tree, const Label *label)
{
    uint64_t key =
        id_from_bytes(label->text, strlen(label->text),
                      (uintptr_t)label->key ^ ((uintptr_t)label->backend << 2) ^ label->kind);
    for (uint32_t found; (found = id_map_get(&tree->label_index, key)) != NO_INDEX; key++) {
        Label *known = &tree->labels.at[found];
        if (known->key == label->key && known->backend == label->backend &&
            known->kind == label->kind && known->is_none == label->is_none &&
            g_str_equal(known->text, label->text) &&
            (known->number == label->number || !g_str_equal(label->key, "experiment"))) {
            /* Rows that read alike are one, whichever came first; two experiments never are. */
            known->number = MIN(known->number, label->number);
            known->role = MIN(known->role, label->role);
            return found;
        }
    }
    id_map_set(&tree->label_index, key, (uint32_t)tree->labels.length);
    vector_push(tree->labels, *label)->text = g_string_chunk_insert(tree->texts, label->text);
    return (uint32_t)tree->labels.length - 1;
}

uint32_t tree_add_child(Tree *tree, uint32_t parent, uint32_t label)
{
    uint32_t child = (uint32_t)tree->nodes.length;
    Node *node = vector_append(tree->nodes);
    *node = (Node){parent, label, NO_INDEX, tree->nodes.at[parent].first_child};
    tree->nodes.at[parent].first_child = child;
    id_map_set(&tree->child_index, id_pair(parent, label), child);
    return child;
}

bool tree_check_size(const Tree *tree, GError **error)
{
    return tree->nodes.length <= MAX_TREE_NODES ||
           FAIL_WITH(error, ERROR_LIMIT,
                     _("the answer has more rows than the limit of %d; narrow it with filters or "
                       "timerange"),
                     MAX_TREE_NODES);
}

void tree_merge(Tree *into, const Tree *from, Concurrency concurrency)
{
    g_autofree uint32_t *labels = g_new(uint32_t, from->labels.length + 1);
    g_autofree uint32_t *nodes = g_new(uint32_t, from->nodes.length);
    for (size_t i = 0; i < from->labels.length; i++)
        labels[i] = tree_label(into, &from->labels.at[i]);
    for (size_t i = 0; i < from->nodes.length; i++) {
        const Node *node = &from->nodes.at[i];
        nodes[i] = i == 0 ? 0 : tree_child(into, nodes[node->parent], labels[node->label]);
        Node *target = &into->nodes.at[nodes[i]];
        measures_merge(&target->self, &node->self, concurrency);
        measures_add(&target->total, &node->total, false);
    }
}

void tree_finish(Tree *tree)
{
    /* Only the nodes that take in their children need all the durations below them. */
    g_autofree Histogram **below = g_new0(Histogram *, tree->nodes.length);
    for (size_t i = tree->nodes.length; i-- > 0;) {
        Node *node = &tree->nodes.at[i];
        measures_add(&node->total, &node->self, false);
        histogram_merge(&below[i], node->self.durations);
        if (i > 0) {
            measures_add(&tree->nodes.at[node->parent].total, &node->total, false);
            histogram_merge(&below[node->parent], below[i]);
        }
        if (i == 0 || tree_label_of(tree, (uint32_t)i)->key != function_key() ||
            (node->first_child != NO_INDEX &&
             tree_label_of(tree, node->first_child)->key != function_key())) {
            memcpy(node->self.of, node->total.of, NODE_CAPACITY_NS * sizeof node->self.of[0]);
            g_free(node->self.durations);
            node->self.durations = g_steal_pointer(&below[i]);
        }
        node->self.recorded = node->total.recorded;
        g_free(below[i]);
    }
}

int label_compare(const Label *a, const Label *b)
{
    if (a->is_none != b->is_none)
        return COMPARE(a->is_none, b->is_none);
    if (a->has_number && b->has_number && a->number != b->number)
        return COMPARE(a->number, b->number);
    int order = strcmp(a->text, b->text);
    order = order ? order : COMPARE(a->kind, b->kind);
    return order ? order : g_strcmp0(a->backend, b->backend);
}
