/* views.h: other shapes of a finished tree of call paths. Each is a new, finished tree. */
#pragma once
#include "query/tree.h"

/* One child of the root per function. Recursion counts once in its total. */
Tree *tree_of_functions(const Tree *paths);

/* The paths from their leaves: under each function are its callers. */
Tree *tree_inverted(const Tree *paths, GError **error);

/* The keys of the children of a panel. */
#define CALLERS_KEY "callers"
#define CALLEES_KEY "callees"

/* One child of the root per function, a panel, whose children are its callers and callees with the
 * values attributed to them. These follow the innermost occurrence, so callers sum to the panel's
 * total, and so do its own values plus its callees.
 * With a NULL-terminated `chain` of names, caller first, there are panels only for that chain. */
Tree *tree_of_panels(const Tree *paths, const char *const *chain);

/* Visits the nodes below `top`, parents first, without recursion. */
typedef void (*NodeVisitor)(void *data, uint32_t node);
void tree_walk_below(const Tree *tree, uint32_t top, NodeVisitor enter, NodeVisitor leave,
                     void *data);

static inline void tree_walk(const Tree *tree, NodeVisitor enter, NodeVisitor leave, void *data)
{
    tree_walk_below(tree, 0, enter, leave, data);
}
