/* saved-walls.c: the walls of a snapshot. Each is the union over a group of cells, so it is a row's
 * only if the row is that whole group. A filter, a key or a rename may make it otherwise. */
#include "attribution/phase-walls.h"
#include "query/selection.h"

/* In a node's `recorded`, which merges by union, until tree_forget_unknown_walls(). */
#define WALL_IS_UNKNOWN (1U << 31)

/* Returns the root for a cell that is no row of a function. */
static uint32_t row_of(Selection *selection, uint32_t cell)
{
    if (selection->views[cell].verdict != KEPT || selection->views[cell].owner != cell)
        return 0;
    uint32_t node = selection_node(selection, cell, NULL, true, 0);
    return node != 0 && tree_label_of(selection->tree, node)->key == function_key() ? node : 0;
}

void fold_saved_walls(Selection *selection)
{
    const Profile *profile = selection->profile;
    Shape shape = selection->plan->query->shape;
    WallView view = shape == SHAPE_PATHS    ? WALL_BY_PATH
                    : shape == SHAPE_PHASES ? WALL_BY_PHASES
                                            : WALL_BY_FUNCTION;
    g_autofree uint32_t *groups = phase_wall_groups(profile, view);
    g_autofree bool *is_split = g_new0(bool, profile->cells.length);
    g_auto(IdMap) group_of_row = {0};
    FOR_EACH (saved, profile->saved_walls)
        is_split[groups[saved->cell]] |=
            row_of(selection, saved->cell) != row_of(selection, groups[saved->cell]);
    FOR_EACH (saved, profile->saved_walls) {
        uint32_t row = row_of(selection, saved->cell);
        if (row == 0)
            continue;
        Measures *self = &selection->tree->nodes.at[row].self;
        uint32_t group = groups[saved->cell];
        uint32_t earlier = id_map_get(&group_of_row, row);
        if (is_split[group] || (earlier != NO_INDEX && earlier != group))
            self->recorded |= WALL_IS_UNKNOWN;
        id_map_set(&group_of_row, row, group);
        self->of[NODE_WALL_NS] = (uint64_t)saved->wall_ns[view];
        self->of[NODE_WALL_UJ] = (uint64_t)saved->wall_uj[view];
    }
}

void tree_forget_unknown_walls(Tree *tree)
{
    FOR_EACH (node, tree->nodes) {
        if (node->self.recorded & WALL_IS_UNKNOWN)
            node->self.of[NODE_WALL_NS] = node->self.of[NODE_WALL_UJ] = 0;
        node->self.recorded &= ~WALL_IS_UNKNOWN;
    }
}
