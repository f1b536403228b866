/* pack.h: the model as GVariant, for snapshots and for messages between ranks.
 * Enumerations go by name, and texts as bytes, since a trace's names need not be UTF-8.
 * Packing returns a floating reference. Unpacking trusts nothing but the value's type. */
#pragma once
#include "profile/profile.h"

/* Returns the little-endian bytes of a value. Consumes a floating reference. */
GBytes *pack_to_bytes(GVariant *value);

/* Returns NULL unless the bytes are a value of that type in normal form. */
GVariant *unpack_from_bytes(GBytes *bytes, const char *type);

#define BUILDER(type) G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(type))

/* Takes a vector whose items are laid out as those of the array `type` are, with no padding. */
#define pack_vector(type, v) pack_array(type, g_steal_pointer(&(v).at), (v).length, sizeof *(v).at)
GVariant *pack_array(const char *type, void *items, size_t count, size_t item_size);

/* Sets `error`, which names the part of a snapshot that is invalid, and returns false. */
bool unpack_fail(const char *part, GError **error);

/* Returns the place of `name` among `names`; else -1, with an error. */
int unpack_name(const char *name, const char *const *names, size_t count, GError **error);

/* Takes from the `room` that unpacked values may yet fill, or fails with ERROR_LIMIT. */
bool unpack_claim(size_t *room, size_t bytes, GError **error);

/* The measures within an array of structs. */
typedef struct {
    Measures *first;
    size_t count, stride;
} MeasuresArray;

#define MEASURES_OF(v, member) ((MeasuresArray){&(v).at->member, (v).length, sizeof *(v).at})

/* A column for each measure that is not all 0; then (item, bucket, count) of the histograms. */
#define MEASURES_TYPE "(a(sat)a(uut))"
GVariant *measures_pack(MeasuresArray array);
bool measures_unpack(GVariant *packed, MeasuresArray array, size_t *room, GError **error);

#define LOSSES_TYPE "a(stmay)"
GVariant *losses_pack(const Losses *losses);
bool losses_unpack(GVariant *packed, Losses *losses, GError **error);

/* See facts_pack() for the fields. Counters have their summaries, and no windows. */
#define FACTS_TYPE \
    "(aysasastxxxxxxdd" LOSSES_TYPE "aaya(xxu)a(uxu)a(ayiuumay)a(uibd)a(suimaymayxxxtddt))"
GVariant *facts_pack(const HostFacts *facts);

/* Returns a profile that has only these facts. */
Profile *facts_unpack(GVariant *packed, GError **error);

/* The facts, functions, cells, their measures, and the saved walls. */
#define PROFILE_TYPE "(" FACTS_TYPE "a(ayayss)a(uuuui)" MEASURES_TYPE "a(txxxxxx))"

/* The profile must have KEEP_SNAPSHOT, unless it has nothing more to give. */
#define KEEP_SNAPSHOT (KEEP_HISTOGRAMS | KEEP_ACTIVITY | KEEP_WALLS)
GVariant *profile_pack(const Profile *profile);
Profile *profile_unpack(GVariant *packed, size_t *room, GError **error);
