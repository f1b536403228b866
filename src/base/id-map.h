/* id-map.h: a hash table from 64-bit keys to indices, for look-ups made once per event.
 * GHashTable calls through two function pointers per look-up, which would double load times.
 * A zeroed map is empty. */
#pragma once
#include "base/common.h"

typedef struct {
    uint64_t key;
    uint32_t successor; /* The value plus one; 0 in a free slot. */
} IdSlot;

typedef struct {
    IdSlot *slots;
    uint32_t mask, count;
} IdMap;

static inline uint64_t id_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline uint32_t id_hash(uint64_t key)
{
    return (uint32_t)(((key ^ key >> 32) * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
}

/* Returns NO_INDEX for a key that is not there. */
static ALWAYS_INLINE uint32_t id_map_get(const IdMap *map, uint64_t key)
{
    if (G_UNLIKELY(!map->slots))
        return NO_INDEX;
    for (uint32_t i = id_hash(key);; i++) {
        const IdSlot *slot = &map->slots[i & map->mask];
        if (G_LIKELY(slot->key == key) || slot->successor == 0)
            return slot->successor - 1;
    }
}

void id_map_set(IdMap *map, uint64_t key, uint32_t value);
void id_map_clear(IdMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IdMap, id_map_clear)

/* Makes a key from bytes. Keys may collide: on a mismatch, try the next integer. */
uint64_t id_from_bytes(const void *bytes, size_t size, uint64_t seed);
