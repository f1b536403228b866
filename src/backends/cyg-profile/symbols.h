/* symbols.h: the names of functions by address, from ELF files and from listings of nm. */
#pragma once
#include "backends/backend.h"

enum { MOST_BUILD_ID_BYTES = 64 };

/* A binary in the memory of a process. Texts are interned. */
typedef struct {
    uint32_t pid;
    uint64_t base, size;
    const char *path;
    const char *debug_link; /* The name of its separate debug file, or NULL. */
    size_t build_id_size;   /* 0 if the trace does not tell. */
    uint8_t build_id[MOST_BUILD_ID_BYTES];
} Mapping;

typedef struct {
    const char *name;
    bool is_global;
} Symbol;

/* A zeroed table is empty. */
typedef struct {
    IdMap by_address;
    VECTOR(Symbol) symbols;
    GStringChunk *names;
} SymbolTable;

/* Of several names for one address, the first global one stays. */
void symbol_table_add(SymbolTable *table, uint64_t address, const char *name, bool is_global);

/* Returns the function that begins at `address`, or NULL. */
const char *symbol_table_find(const SymbolTable *table, uint64_t address);

void symbol_table_clear(SymbolTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SymbolTable, symbol_table_clear)

/* Adds the functions that a listing names. Fails if it names none. */
bool symbols_read_listing(SymbolTable *table, const char *path, GError **error);

/* Finds the file of a mapping and adds its functions, by their offset from the mapping's base.
 * A file with another build id than the trace's is never used. `sources` may be NULL. */
bool symbols_read_binary(SymbolTable *table, const Mapping *mapping, const SymbolSources *sources,
                         GError **error);
