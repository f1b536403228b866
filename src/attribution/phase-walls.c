#include "attribution/phase-walls.h"

#include "attribution/gauges.h"

static bool is_phase(const Profile *profile, uint32_t cell)
{
    return profile_function_of(profile, cell)->role == ROLE_PHASE;
}

uint32_t *phase_wall_groups(const Profile *profile, WallView view)
{
    uint32_t *groups = g_new0(uint32_t, profile->cells.length);
    g_auto(IdMap) index = {0};
    for (uint32_t i = 0; i < profile->cells.length; i++) {
        const Cell *cell = &profile->cells.at[i];
        if (cell->parent == NO_INDEX)
            continue;
        groups[i] = view == WALL_BY_FUNCTION ? 0 : groups[cell->parent];
        if (view != WALL_BY_PATH && !is_phase(profile, i))
            continue;
        uint64_t key = id_pair(groups[i], cell->function);
        if (id_map_get(&index, key) == NO_INDEX)
            id_map_set(&index, key, i);
        groups[i] = id_map_get(&index, key);
    }
    return groups;
}

static void measure_walls(Profile *profile, Gauges *gauges, WallView view)
{
    g_autofree uint32_t *groups = phase_wall_groups(profile, view);
    g_autofree Ramp *open = g_new0(Ramp, profile->cells.length);
    g_autofree const SavedWall **measured = g_new0(const SavedWall *, profile->cells.length);
    FOR_EACH (span, profile->frames)
        if (is_phase(profile, span->cell))
            ramp_unite(&open[groups[span->cell]], span->start_ns, span->end_ns);
    FOR_EACH (wall, profile->saved_walls) {
        uint32_t group = groups[wall->cell];
        FOR_EACH (stretch, open[group]) {
            wall->wall_ns[view] += stretch->end_ns - stretch->start_ns;
            wall->wall_uj[view] += gauges_energy(gauges, stretch->start_ns, stretch->end_ns);
        }
        vector_free(open[group]);
        if (measured[group]) {
            wall->wall_ns[view] = measured[group]->wall_ns[view];
            wall->wall_uj[view] = measured[group]->wall_uj[view];
        }
        measured[group] = wall;
    }
}

void phase_walls_measure(Profile *profile)
{
    g_auto(Gauges) gauges = {0};
    gauges_init(&gauges, &profile->facts);
    for (uint32_t cell = 0; cell < profile->cells.length; cell++)
        if (is_phase(profile, cell))
            vector_push(profile->saved_walls, (SavedWall){cell});
    for (WallView view = 0; profile->saved_walls.length > 0 && view < WALL_VIEW_COUNT; view++)
        measure_walls(profile, &gauges, view);
    profile->kept |= KEEP_WALLS;
}
