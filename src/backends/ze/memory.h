/* memory.h: which kind of memory an address of a process lies in. A zeroed map is empty. */
#pragma once
#include "base/common.h"

typedef enum {
    MEMORY_PAGEABLE,
    MEMORY_HOST,
    MEMORY_DEVICE,
    MEMORY_SHARED,
    MEMORY_KIND_COUNT
} MemoryKind;

/* By kind: the letter in a copy's name. */
#define MEMORY_LETTERS "MHDS"

typedef struct {
    uint64_t base, size;
    MemoryKind kind;
} MemoryRange;

typedef struct {
    GTree *ranges;
    MemoryRange recent[2]; /* Copies mostly use the same two again. */
} MemoryMap;

/* Replaces any range that overlaps it. */
void memory_map_add(MemoryMap *map, MemoryRange range);
void memory_map_remove(MemoryMap *map, uint64_t address);
MemoryKind memory_map_kind(MemoryMap *map, uint64_t address);
void memory_map_clear(MemoryMap *map);
