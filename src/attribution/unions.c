#include "attribution/unions.h"

void union_close(Union *time, Gauges *gauges)
{
    time->wall_ns += time->until_ns - time->from_ns;
    time->wall_uj += gauges_energy(gauges, time->from_ns, time->until_ns);
    time->from_ns = time->until_ns;
}

uint32_t *unions_group_cells(const Profile *profile, WallView view)
{
    uint32_t *groups = g_new0(uint32_t, profile->cells.length);
    g_autofree uint32_t *innermost = g_new0(uint32_t, profile->cells.length);
    g_auto(IdMap) index = {0};
    for (uint32_t i = 0; i < profile->cells.length; i++) {
        const Cell *cell = &profile->cells.at[i];
        const Function *function = &profile->functions.at[cell->function];
        if (cell->parent == NO_INDEX || function->kind == KIND_OTHER)
            continue;
        innermost[i] = innermost[cell->parent];
        if (view == WALL_BY_PHASES && function->role != ROLE_PHASE)
            continue;
        uint64_t key = id_pair(view == WALL_BY_FUNCTION ? 0 : innermost[i], cell->function);
        if (id_map_get(&index, key) == NO_INDEX)
            id_map_set(&index, key, i);
        innermost[i] = groups[i] = id_map_get(&index, key);
    }
    return groups;
}

static void save_view(Profile *profile, Gauges *gauges, WallView view)
{
    g_autofree uint32_t *groups = unions_group_cells(profile, view);
    g_autofree Union *unions = g_new0(Union, profile->cells.length);
    const Spans *lists[] = {&profile->frames, &profile->operations}; /* No group has both. */
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        FOR_EACH (span, *lists[i])
            if (groups[span->cell] != 0 && span->start_ns < span->end_ns)
                union_add(&unions[groups[span->cell]], gauges, span->start_ns, span->end_ns);
    FOR_EACH (wall, profile->saved_walls) {
        Union *time = &unions[wall->cell];
        union_close(time, gauges);
        wall->wall_ns[view] = time->wall_ns;
        wall->wall_uj[view] = time->wall_uj;
    }
}

void unions_save_walls(Profile *profile)
{
    g_auto(Gauges) gauges = {0};
    gauges_init(&gauges, &profile->facts);
    /* The first cell of a group in any view is also the first of its path. */
    g_autofree uint32_t *paths = unions_group_cells(profile, WALL_BY_PATH);
    for (uint32_t cell = 1; cell < profile->cells.length; cell++)
        if (paths[cell] == cell)
            vector_push(profile->saved_walls, (SavedWall){cell});
    for (WallView view = 0; view < WALL_VIEW_COUNT; view++)
        save_view(profile, &gauges, view);
    profile->kept |= KEEP_WALLS;
}
