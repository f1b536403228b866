/* saved-walls.c: the walls of a snapshot. Each is the union over a group of cells, so it is a row's
 * only if the row is that whole group. A filter, a key or a rename may make it otherwise. */
#include "attribution/unions.h"
#include "query/selection.h"

static bool is_kept(const Selection *selection, uint32_t cell)
{
    return selection->views[cell].verdict == KEPT && selection->views[cell].owner == cell;
}

/* Returns the root for a cell that is in no row of a function. Adds no node. */
static uint32_t row_of(const Selection *selection, uint32_t cell)
{
    uint32_t node = is_kept(selection, cell) ? selection->views[cell].node : NO_INDEX;
    return node != NO_INDEX && node != 0 &&
                   tree_label_of(selection->tree, node)->key == function_key()
               ? node
               : 0;
}

static bool is_wanted(const Selection *selection, uint32_t cell)
{
    return selection->plan->query->wants & WANT_WALL ||
           profile_function_of(selection->profile, cell)->role == ROLE_PHASE;
}

void fold_saved_walls(Selection *selection)
{
    const Profile *profile = selection->profile;
    Shape shape = selection->plan->query->shape;
    WallView view = shape == SHAPE_PATHS    ? WALL_BY_PATH
                    : shape == SHAPE_PHASES ? WALL_BY_PHASES
                                            : WALL_BY_FUNCTION;
    g_autofree uint32_t *groups = unions_group_cells(profile, view);
    g_autofree uint32_t *rows = g_new0(uint32_t, profile->cells.length); /* By group. */
    g_autofree bool *is_split = g_new0(bool, profile->cells.length);
    g_autofree uint32_t *group_of_row = g_new0(uint32_t, selection->tree->nodes.length);
    Node *nodes = selection->tree->nodes.at;
    for (uint32_t cell = 0; cell < profile->cells.length; cell++) {
        uint32_t row = row_of(selection, cell);
        uint32_t group = groups[cell];
        if (group == 0 || (row == 0 && is_kept(selection, cell)))
            continue;
        is_split[group] |= row == 0 || (rows[group] != 0 && rows[group] != row);
        rows[group] = row ? row : rows[group];
        if (row != 0 && group_of_row[row] != 0 && group_of_row[row] != group)
            nodes[row].self.recorded |= WALL_IS_UNKNOWN;
        group_of_row[row] = group;
    }
    for (uint32_t row = 1; row < selection->tree->nodes.length; row++)
        if (is_split[group_of_row[row]])
            nodes[row].self.recorded |= WALL_IS_UNKNOWN;
    FOR_EACH (saved, profile->saved_walls) {
        if (rows[saved->cell] != 0 && is_wanted(selection, saved->cell)) {
            nodes[rows[saved->cell]].self.of[NODE_WALL_NS] = (uint64_t)saved->wall_ns[view];
            nodes[rows[saved->cell]].self.of[NODE_WALL_UJ] = (uint64_t)saved->wall_uj[view];
        }
    }
}

bool fold_saved_total(Selection *selection)
{
    bool keeps_any = false;
    bool keeps_all = true;
    for (uint32_t cell = 0; cell < selection->profile->cells.length; cell++) {
        if (profile_function_of(selection->profile, cell)->kind != KIND_OTHER) {
            keeps_any |= is_kept(selection, cell);
            keeps_all &= is_kept(selection, cell);
        }
    }
    if (keeps_any && !keeps_all)
        selection->tree->nodes.at[0].self.recorded |= WALL_IS_UNKNOWN;
    return keeps_all;
}

void tree_forget_unknown_walls(Tree *tree)
{
    FOR_EACH (node, tree->nodes) {
        if (node->self.recorded & WALL_IS_UNKNOWN)
            node->self.of[NODE_WALL_NS] = node->self.of[NODE_WALL_UJ] = 0;
        if (node != tree->nodes.at)
            node->self.recorded &= ~(unsigned)WALL_IS_UNKNOWN;
    }
}
