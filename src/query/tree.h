/* tree.h: the weighted tree that answers every query. */
#pragma once
#include "profile/profile.h"

/* What a node is called. Trees merge by these names, never by a host's own indices. */
typedef struct {
    const char *key; /* Interned: the grouping key; "function" on a call path. */
    const char *text;
    const char *backend; /* Interned; NULL unless a function. */
    Kind kind;
    Role role;
    bool has_number; /* Then the number orders rows, and may match them between runs. */
    bool is_none;    /* Records that lack the key. */
    bool is_whole;   /* A host, a device, a tile or a time: its power is that of its counters. */
    bool matches_by_number;
    int64_t number;
} Label;

typedef struct {
    uint32_t parent, label; /* Both NO_INDEX for the root. */
    uint32_t first_child, next_sibling;
    Measures self;  /* Of its own records. The NODE_ measures are here. */
    Measures total; /* With all below it; has no histogram. Set by tree_finish(). */
} Node;

/* Node 0 is <Total>, and a parent comes before its children. */
typedef struct {
    VECTOR(Node) nodes;
    VECTOR(Label) labels;
    GStringChunk *texts;
    IdMap label_index, child_index;
} Tree;

#define FOR_EACH_CHILD(child, tree, node)                                          \
    for (uint32_t child = (tree)->nodes.at[node].first_child; (child) != NO_INDEX; \
         (child) = (tree)->nodes.at[child].next_sibling)

Tree *tree_new(void);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

/* Returns the index of an equal label, which it adds, with a copy of the text, if there is none. */
uint32_t tree_label(Tree *tree, const Label *label);

uint32_t tree_add_child(Tree *tree, uint32_t parent, uint32_t label);

/* Returns the child with that label, which it adds if need be; adding moves the nodes. */
static ALWAYS_INLINE uint32_t tree_child(Tree *tree, uint32_t parent, uint32_t label)
{
    uint32_t child = id_map_get(&tree->child_index, id_pair(parent, label));
    return G_LIKELY(child != NO_INDEX) ? child : tree_add_child(tree, parent, label);
}

/* Returns NULL for the root. */
static inline const Label *tree_label_of(const Tree *tree, uint32_t node)
{
    return node == 0 ? NULL : &tree->labels.at[tree->nodes.at[node].label];
}

/* Fails with ERROR_LIMIT past MAX_TREE_NODES. Loops that add many nodes call it. */
bool tree_check_size(const Tree *tree, GError **error);

/* Adds one unfinished tree to another. The order of merging does not change any value. */
void tree_merge(Tree *into, const Tree *from, Concurrency concurrency);

/* Puts labels and nodes in order of name, so that no trace of the order of merging is left. */
void tree_sort(Tree *tree);

/* Sums up the totals. A node that groups others, and is no caller, takes them as its own too. */
void tree_finish(Tree *tree);

/* Orders labels as rows are ordered by name. */
int label_compare(const Label *a, const Label *b);

/* "function", interned. */
const char *function_key(void);
