/* aligned.h: the answers to one question from several runs, and under several qualifiers, with
 * their rows matched. Functions match by name and path; hosts, processes and threads by number. */
#pragma once
#include "analysis/report.h"
#include "metrics/metric-list.h"

typedef enum {
    VIEW_TREE,      /* The query's tree as it is. */
    VIEW_FUNCTIONS, /* These three need a query of SHAPE_PATHS with no keys. */
    VIEW_INVERTED,
    VIEW_PANELS,
} View;

/* One of the things that are compared: an experiment, or a part of one. */
typedef struct {
    int experiment;
    const char *filter; /* Besides the query's; may be NULL. */
    const char *name;
} Run;

typedef struct {
    Experiments *experiments;
    Query query;
    View view;
    const char *const *chain; /* Of VIEW_PANELS, or NULL. */
    const Run *runs;          /* NULL for one run: what the query says. */
    size_t run_count;
    const char *only_name; /* If set, only functions of this name need their wall. */
} Question;

typedef struct {
    uint32_t parent, first_child, next_sibling;
    const Label *label; /* NULL for the root, which is node 0. */
    bool is_whole;
} AlignedNode;

typedef struct {
    VECTOR(AlignedNode) nodes;
    size_t run_count;
    VECTOR(Qualifiers) variants; /* The first has none, and says which rows there are. */
    VECTOR(Tree *) trees;        /* By run, then variant. */
    VECTOR(const Node *) cells;  /* By node, then tree; NULL where the tree lacks the row. */
    GPtrArray *owned;
} Aligned;

/* Answers the question with what the NULL-terminated `lists` of columns need. */
Aligned *aligned_new(const Question *question, const MetricList *const *lists, GError **error);
void aligned_free(Aligned *aligned);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aligned, aligned_free)

/* Returns NULL if the run lacks the row. */
const Node *aligned_node(const Aligned *aligned, uint32_t node, size_t run);

/* Absent if the run lacks the row. With `is_own`, attributed values are those of the row itself. */
Value aligned_value(const Aligned *aligned, uint32_t node, size_t run, const MetricColumn *column,
                    bool is_own);

/* Adds a node that is the sum of others. It is not linked to its parent. With `are_nested` their
 * totals overlap, so only their own values add up. */
uint32_t aligned_add_sum(Aligned *aligned, const char *name, const uint32_t *nodes, size_t count,
                         bool are_nested);

/* Returns both filters joined; either may be NULL. */
char *filter_and(const char *a, const char *b);

/* Returns the filter narrowed to the functions of one name. */
char *filter_and_name(const char *filter, const char *name);
