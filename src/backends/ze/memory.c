#include "backends/ze/memory.h"

/* Ranges that overlap are equal, and those in the tree never do. */
static int compare_ranges(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const MemoryRange *a = left;
    const MemoryRange *b = right;
    if (a->base < b->base)
        return b->base - a->base >= a->size ? -1 : 0;
    return a->base - b->base >= b->size;
}

static void remove_overlapping(MemoryMap *map, const MemoryRange *range)
{
    while (map->ranges && g_tree_remove(map->ranges, range)) {
    }
    memset(map->recent, 0, sizeof map->recent);
}

void memory_map_add(MemoryMap *map, MemoryRange range)
{
    MemoryRange *kept = g_new(MemoryRange, 1);
    *kept = range;
    kept->size = MAX(range.size, 1);
    remove_overlapping(map, kept);
    if (!map->ranges)
        map->ranges = g_tree_new_full(compare_ranges, NULL, g_free, NULL);
    g_tree_insert(map->ranges, kept, kept);
}

void memory_map_remove(MemoryMap *map, uint64_t address)
{
    remove_overlapping(map, &(MemoryRange){.base = address, .size = 1});
}

MemoryKind memory_map_kind(MemoryMap *map, uint64_t address)
{
    for (size_t i = 0; i < G_N_ELEMENTS(map->recent); i++)
        if (address - map->recent[i].base < map->recent[i].size)
            return map->recent[i].kind;
    const MemoryRange *found =
        map->ranges ? g_tree_lookup(map->ranges, &(MemoryRange){.base = address, .size = 1}) : NULL;
    if (!found)
        return MEMORY_PAGEABLE;
    map->recent[1] = map->recent[0];
    map->recent[0] = *found;
    return found->kind;
}

void memory_map_clear(MemoryMap *map)
{
    g_clear_pointer(&map->ranges, g_tree_destroy);
}
