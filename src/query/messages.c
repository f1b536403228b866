#include "query/messages.h"

#include "experiment/pack.h"

typedef struct {
    uint32_t parent, label;
    uint32_t own_recorded, total_recorded;
} PackedNode;

GVariant *query_pack(const Query *query, size_t experiment)
{
    const TimeRange *range = &query->range;
    return g_variant_new("(i^aayuum^ay(bxxm^ayxx)xum^aaym^aaym^aay)", (int)experiment, query->keys,
                         query->shape, query->wants, query->filter, range->is_set, range->from_ns,
                         range->to_ns, range->frame, range->first, range->end, query->step_ns,
                         query->style, query->renames, query->definitions, query->backends);
}

Query query_unpack(GVariant *packed, GPtrArray *lists)
{
    Query query = {0};
    TimeRange *range = &query.range;
    g_autofree const char **keys = NULL;
    gboolean has_range = FALSE;
    g_variant_get(packed, "(i^a&ayuum^&ay(bxxm^&ayxx)xum^a&aym^a&aym^a&ay)", &query.experiment,
                  &keys, &query.shape, &query.wants, &query.filter, &has_range, &range->from_ns,
                  &range->to_ns, &range->frame, &range->first, &range->end, &query.step_ns,
                  &query.style, &query.renames, &query.definitions, &query.backends);
    range->is_set = has_range;
    for (size_t i = 0; keys[i]; i++)
        query.keys[i] = keys[i];
    g_ptr_array_add(lists, (void *)query.renames);
    g_ptr_array_add(lists, (void *)query.definitions);
    g_ptr_array_add(lists, (void *)query.backends);
    return query;
}

/* The texts of a label are offsets into one block, since a tree may have millions of labels. */
typedef struct {
    uint64_t key, text, backend;
    int64_t number;
    uint16_t kind, role;
    uint8_t has_number, is_none, is_whole, matches_by_number;
} PackedLabel;

/* Offset 0 stands for NULL. */
static uint64_t add_text(GString *texts, const char *text)
{
    size_t offset = text ? texts->len : 0;
    if (text)
        g_string_append_len(texts, text, (gssize)strlen(text) + 1);
    return offset;
}

GVariant *tree_pack(const Tree *tree)
{
    GString *texts = g_string_new("-");
    VECTOR(PackedLabel) labels = {0};
    VECTOR(PackedNode) nodes = {0};
    FOR_EACH (label, tree->labels)
        vector_push(labels,
                    (PackedLabel){add_text(texts, label->key), add_text(texts, label->text),
                                  add_text(texts, label->backend), label->number, label->kind,
                                  label->role, label->has_number, label->is_none, label->is_whole,
                                  label->matches_by_number});
    FOR_EACH (node, tree->nodes)
        vector_push(nodes, (PackedNode){node->parent, node->label, node->self.recorded,
                                        node->total.recorded});
    size_t text_bytes = texts->len;
    return g_variant_new("(*****)", pack_array("ay", g_string_free(texts, FALSE), text_bytes, 1),
                         pack_vector("a(tttxqqyyyy)", labels), pack_vector("a(uuuu)", nodes),
                         measures_pack(MEASURES_OF(tree->nodes, self)),
                         measures_pack(MEASURES_OF(tree->nodes, total)));
}

static void unpack_labels(GVariant *packed, const char *texts, Tree *tree)
{
    gsize count = 0;
    const PackedLabel *labels = g_variant_get_fixed_array(packed, &count, sizeof *labels);
    for (size_t i = 0; i < count; i++) {
        const PackedLabel *label = &labels[i];
        tree_label(tree, &(Label){g_intern_string(texts + label->key), texts + label->text,
                                  label->backend ? g_intern_string(texts + label->backend) : NULL,
                                  label->kind, label->role, label->has_number, label->is_none,
                                  label->is_whole, label->matches_by_number, label->number});
    }
}

Tree *tree_unpack(GVariant *packed)
{
    g_autoptr(GVariant) texts = NULL;
    g_autoptr(GVariant) labels = NULL;
    g_autoptr(GVariant) links = NULL;
    g_autoptr(GVariant) own = NULL;
    g_autoptr(GVariant) totals = NULL;
    g_variant_get(packed, "(*****)", &texts, &labels, &links, &own, &totals);
    Tree *tree = tree_new();
    unpack_labels(labels, g_variant_get_data(texts), tree);
    gsize count = 0;
    const PackedNode *nodes = g_variant_get_fixed_array(links, &count, sizeof *nodes);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            tree_add_child(tree, nodes[i].parent, nodes[i].label);
        tree->nodes.at[i].self.recorded = nodes[i].own_recorded;
        tree->nodes.at[i].total.recorded = nodes[i].total_recorded;
    }
    size_t room = SIZE_MAX;
    measures_unpack(own, MEASURES_OF(tree->nodes, self), &room, NULL);
    measures_unpack(totals, MEASURES_OF(tree->nodes, total), &room, NULL);
    return tree;
}
