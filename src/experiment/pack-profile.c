/* pack-profile.c: the totals of a host as GVariant. */
#include "base/bounds.h"
#include "experiment/pack.h"

/* Snapshots hold these names: add to them, and change none. */
static const char *const role_names[] = {
    [ROLE_CALL] = "call",
    [ROLE_PHASE] = "phase",
    [ROLE_INSTRUMENTED] = "instrumented",
    [ROLE_SUBMIT] = "submit",
    [ROLE_WAIT] = "wait",
    [ROLE_POLL] = "poll",
    [ROLE_MESSAGE] = "message",
    [ROLE_STARTUP] = "startup",
    [ROLE_ALLOCATE] = "allocate",
    [ROLE_BUILD] = "build",
    [ROLE_KERNEL] = "kernel",
    [ROLE_COPY] = "copy",
    [ROLE_PAGEABLE_COPY] = "pageable_copy",
    [ROLE_OPERATION] = "operation",
    [ROLE_IDLE] = "idle",
    [ROLE_CARD] = "card",
    [ROLE_CPU] = "cpu",
    [ROLE_UNTRACED] = "untraced",
};

typedef struct {
    uint32_t parent, function, thread, place;
    int32_t result;
} PackedCell;

typedef struct {
    uint64_t cell;
    int64_t wall_ns[WALL_VIEW_COUNT], wall_uj[WALL_VIEW_COUNT];
} PackedWall;

static GVariant *pack_walls(const Profile *profile)
{
    VECTOR(PackedWall) walls = {0};
    FOR_EACH (saved, profile->saved_walls) {
        PackedWall *wall = vector_push(walls, (PackedWall){saved->cell});
        memcpy(wall->wall_ns, saved->wall_ns, sizeof wall->wall_ns);
        memcpy(wall->wall_uj, saved->wall_uj, sizeof wall->wall_uj);
    }
    return pack_vector("a(txxxxxx)", walls);
}

GVariant *profile_pack(const Profile *profile)
{
    HostFacts facts = profile->facts;
    facts.recorded &= ~(unsigned)RECORDED_SPANS;
    facts.by_babeltrace = false;
    GVariantBuilder functions = BUILDER("a(ayayss)");
    FOR_EACH (function, profile->functions)
        g_variant_builder_add(&functions, "(^ay^ayss)", function->name, function->backend,
                              kind_name(function->kind), role_names[function->role]);
    VECTOR(PackedCell) cells = {0};
    FOR_EACH (cell, profile->cells)
        vector_push(cells, (PackedCell){cell->parent, cell->function, cell->thread, cell->place,
                                        cell->result});
    return g_variant_new("(*a****)", facts_pack(&facts), &functions, pack_vector("a(uuuui)", cells),
                         measures_pack(MEASURES_OF(profile->cells, own)), pack_walls(profile));
}

static bool unpack_functions(GVariant *packed, Profile *profile, GError **error)
{
    const char *const kind_names[] = {kind_name(KIND_HOST), kind_name(KIND_DEVICE),
                                      kind_name(KIND_OTHER)};
    for (size_t i = 0; i < g_variant_n_children(packed); i++) {
        const char *name = NULL;
        const char *backend = NULL;
        const char *words[2] = {0};
        g_variant_get_child(packed, i, "(^&ay^&ay&s&s)", &name, &backend, &words[0], &words[1]);
        int kind = unpack_name(words[0], kind_names, G_N_ELEMENTS(kind_names), error);
        int role =
            kind < 0 ? -1 : unpack_name(words[1], role_names, G_N_ELEMENTS(role_names), error);
        if (role < 0)
            return false;
        /* Every profile begins with the function of its roots, and has each function once. */
        if (profile_function(profile, (Kind)kind, g_intern_string(backend), name, strlen(name),
                             (Role)role) != i)
            return unpack_fail("functions", error);
    }
    return true;
}

static bool is_index(uint32_t index, size_t count)
{
    return index == NO_INDEX || index < count;
}

static bool unpack_cell(const PackedCell *packed, Profile *profile)
{
    if (!is_index(packed->parent, profile->cells.length) ||
        !is_index(packed->thread, profile->facts.threads.length) ||
        !is_index(packed->place, profile->facts.places.length) ||
        packed->function >= profile->functions.length)
        return false;
    const Cell *above = packed->parent == NO_INDEX ? NULL : &profile->cells.at[packed->parent];
    Cell cell = {packed->parent,
                 packed->function,
                 packed->thread,
                 packed->place,
                 above ? above->depth + 1 : 0,
                 packed->result};
    /* An operation may lie below the deepest frame. */
    bool is_valid = above ? above->thread == cell.thread && cell.depth <= MAX_STACK_DEPTH + 1
                          : cell.function == 0;
    vector_push(profile->cells, cell);
    return is_valid;
}

static bool unpack_cells(GVariant *packed, Profile *profile, size_t *room, GError **error)
{
    gsize count = 0;
    const PackedCell *cells = g_variant_get_fixed_array(packed, &count, sizeof *cells);
    if (!unpack_claim(room, count * sizeof(Cell), error))
        return false;
    profile->cells.length = 0;
    vector_reserve(profile->cells, count);
    for (size_t i = 0; i < count; i++)
        if (!unpack_cell(&cells[i], profile))
            return unpack_fail("cells", error);
    return count > 0 || unpack_fail("cells", error);
}

static bool unpack_walls(GVariant *packed, Profile *profile, GError **error)
{
    gsize count = 0;
    const PackedWall *walls = g_variant_get_fixed_array(packed, &count, sizeof *walls);
    for (size_t i = 0; i < count; i++) {
        if (walls[i].cell >= profile->cells.length)
            return unpack_fail("walls", error);
        SavedWall *saved = vector_push(profile->saved_walls, (SavedWall){(uint32_t)walls[i].cell});
        memcpy(saved->wall_ns, walls[i].wall_ns, sizeof saved->wall_ns);
        memcpy(saved->wall_uj, walls[i].wall_uj, sizeof saved->wall_uj);
    }
    return true;
}

/* Reports add and subtract these as signed numbers. The bound is nine years, in nanoseconds. */
static bool take_amount(int64_t amount, uint64_t *sum)
{
    const uint64_t most = UINT64_C(1) << 58;
    uint64_t size = amount < 0 ? -(uint64_t)amount : (uint64_t)amount;
    *sum += size;
    return size <= most && *sum <= most;
}

/* Sizes are as the program gave them, however large. */
static bool is_unbounded(Measure which)
{
    return which == SUM_BYTES || which == SUM_TRAFFIC || which == MOST_BYTES ||
           which == LEAST_BYTES_INVERTED || which == LEAST_NS_INVERTED;
}

static bool check_amounts(const Profile *profile, GError **error)
{
    uint64_t sums[MEASURE_COUNT] = {0};
    bool is_valid = take_amount(profile->facts.wall_uj, &sums[NODE_WALL_UJ]) &&
                    take_amount(profile->facts.covered_ns, &sums[NODE_WALL_NS]);
    FOR_EACH (cell, profile->cells)
        for (Measure which = 0; which < MEASURE_COUNT; which++)
            is_valid &=
                is_unbounded(which) || take_amount(measure(&cell->own, which), &sums[which]);
    FOR_EACH (wall, profile->saved_walls)
        for (size_t view = 0; view < WALL_VIEW_COUNT; view++)
            is_valid &= take_amount(wall->wall_ns[view], &sums[NODE_WALL_NS]) &&
                        take_amount(wall->wall_uj[view], &sums[NODE_WALL_UJ]);
    return is_valid || unpack_fail("measures", error);
}

Profile *profile_unpack(GVariant *packed, size_t *room, GError **error)
{
    g_autoptr(GVariant) facts = NULL;
    g_autoptr(GVariant) functions = NULL;
    g_autoptr(GVariant) cells = NULL;
    g_autoptr(GVariant) measures = NULL;
    g_autoptr(GVariant) walls = NULL;
    g_variant_get(packed, "(*****)", &facts, &functions, &cells, &measures, &walls);
    g_autoptr(Profile) profile = facts_unpack(facts, error);
    if (!profile || !unpack_functions(functions, profile, error) ||
        !unpack_cells(cells, profile, room, error) ||
        !measures_unpack(measures, MEASURES_OF(profile->cells, own), room, error) ||
        !unpack_walls(walls, profile, error) || !check_amounts(profile, error))
        return NULL;
    profile->facts.recorded &= ~(unsigned)RECORDED_SPANS;
    profile->kept = KEEP_SNAPSHOT;
    return g_steal_pointer(&profile);
}
