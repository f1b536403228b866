/* names.h: maps the name of a function as recorded to the one that users read. */
#pragma once
#include "profile/profile.h"

typedef enum {
    NAME_SHORT, /* Demangled without parameters, as iprof does. */
    NAME_LONG,
    NAME_MANGLED,
} NameStyle;

/* Compiled `rename` rules, which threads may share. */
typedef struct Renames Renames;

/* `rules` is NULL or a NULL-terminated list of pairs: a regular expression and its replacement. */
Renames *renames_compile(const char *const *rules, GError **error);
void renames_free(Renames *renames);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Renames, renames_free)

/* Returns the name, which is the profile's or lies in `scratch`. */
const char *function_display_name(Profile *profile, uint32_t function, NameStyle style,
                                  const Renames *renames, GString *scratch);

/* Returns NULL for a name that is not mangled, or that libiberty cannot read. */
char *name_demangle(const char *name, NameStyle style);
