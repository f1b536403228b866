#include "base/id-map.h"

#include "base/vector.h"

static IdSlot *find_slot(const IdMap *map, uint64_t key)
{
    uint32_t i = id_hash(key) & map->mask;
    while (map->slots[i].successor != 0 && map->slots[i].key != key)
        i = (i + 1) & map->mask;
    return &map->slots[i];
}

static void grow(IdMap *map)
{
    IdMap old = *map;
    map->mask = old.slots ? old.mask * 2 + 1 : 15;
    size_t capacity = 0;
    map->slots = vector_grow(NULL, &capacity, (size_t)map->mask + 1, sizeof *map->slots);
    /* Untouched pages from calloc() would fault twice: when probed, and when written. */
    memset(map->slots, 0, capacity * sizeof *map->slots);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].successor != 0)
            *find_slot(map, old.slots[i].key) = old.slots[i];
    g_free(old.slots);
}

void id_map_set(IdMap *map, uint64_t key, uint32_t value)
{
    /* Small maps are the hot ones: keeping them sparse spares mispredicted probes. */
    uint32_t most = map->mask / (map->mask < 512 ? 8 : map->mask < 4096 ? 4 : 2);
    if (!map->slots || map->count >= most)
        grow(map);
    IdSlot *slot = find_slot(map, key);
    map->count += slot->successor == 0;
    *slot = (IdSlot){.key = key, .successor = value + 1};
}

void id_map_clear(IdMap *map)
{
    g_free(map->slots);
    *map = (IdMap){0};
}

uint64_t id_from_bytes(const void *bytes, size_t size, uint64_t seed)
{
    const uint64_t multiplier = UINT64_C(0xD6E8FEB86659FD93);
    const uint8_t *at = bytes;
    uint64_t hash = (seed + size) * multiplier;
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * multiplier;
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | at[size - 1];
    return (hash ^ hash >> 32 ^ word) * multiplier;
}
