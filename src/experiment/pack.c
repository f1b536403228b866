#include "experiment/pack.h"

/* Snapshots hold these names: add to them, and change none. */
static const char *const measure_names[MEASURE_COUNT] = {
    [SUM_CALLS] = "calls",
    [SUM_HOST_NS] = "host_ns",
    [SUM_FINISHED] = "finished",
    [SUM_FINISHED_NS] = "finished_ns",
    [MOST_NS] = "most_ns",
    [LEAST_NS_INVERTED] = "least_ns_inverted",
    [SUM_DEVICE_NS] = "device_ns",
    [SUM_ERRORS] = "errors",
    [SUM_BYTES] = "bytes",
    [SUM_UNSIZED] = "unsized",
    [SUM_TRANSFERS] = "transfers",
    [SUM_TRAFFIC] = "traffic",
    [MOST_BYTES] = "most_bytes",
    [LEAST_BYTES_INVERTED] = "least_bytes_inverted",
    [SUM_OPEN] = "open",
    [SUM_UNTIMED] = "untimed",
    [SUM_QUEUE_NS] = "queue_ns",
    [SUM_ENERGY_UJ] = "energy_uj",
    [SUM_DYNAMIC_UJ] = "dynamic_uj",
    [SUM_ENERGY_ERROR_UJ] = "energy_error_uj",
    [SUM_COVERED_NS] = "covered_ns",
    [SUM_REST_NS] = "rest_ns",
    [SUM_MEAN_NW] = "mean_nw",
    [SUM_CPU_UJ] = "cpu_uj",
    [SUM_CYCLES] = "cycles",
    [SUM_CLOCKED_NS] = "clocked_ns",
    [SUM_IDLE_NS] = "idle_ns",
    [SUM_IDLE_UJ] = "idle_uj",
    [SUM_STALL_NS] = "stall_ns",
    [SUM_BUSY_NS] = "busy_ns",
    [SUM_EXPOSED_NS] = "exposed_ns",
    [NODE_CAPACITY_NS] = "capacity_ns",
    [NODE_WALL_UJ] = "wall_uj",
    [NODE_WALL_NS] = "wall_ns",
};

typedef struct {
    uint32_t item, bucket;
    uint64_t count;
} Bucket;

static GVariant *little_endian(GVariant *value)
{
    return G_BYTE_ORDER == G_LITTLE_ENDIAN ? g_variant_ref(value) : g_variant_byteswap(value);
}

GBytes *pack_to_bytes(GVariant *value)
{
    g_autoptr(GVariant) owned = g_variant_ref_sink(value);
    g_autoptr(GVariant) ordered = little_endian(owned);
    return g_variant_get_data_as_bytes(ordered);
}

GVariant *unpack_from_bytes(GBytes *bytes, const char *type)
{
    g_autoptr(GVariant) value =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), bytes, FALSE));
    return g_variant_is_normal_form(value) ? little_endian(value) : NULL;
}

GVariant *pack_array(const char *type, void *items, size_t count, size_t item_size)
{
    return g_variant_new_from_data(G_VARIANT_TYPE(type), items, count * item_size, TRUE, g_free,
                                   items);
}

bool unpack_fail(const char *part, GError **error)
{
    /* TRANSLATORS: %s is the untranslated name of a part of the file, such as "cells". */
    return FAIL(error, _("the snapshot is damaged in the part '%s'"), part);
}

int unpack_name(const char *name, const char *const *names, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(names[i], name))
            return (int)i;
    g_set_error(error, THAPI_ERROR, ERROR_FAILED,
                _("the snapshot has a '%.40s', which takes a newer release than %s"), name,
                PACKAGE_STRING);
    return -1;
}

bool unpack_claim(size_t *room, size_t bytes, GError **error)
{
    if (bytes > *room)
        return FAIL_WITH(error, ERROR_LIMIT,
                         _("the snapshot unpacks to more than the limit for a file of its size"));
    *room -= bytes;
    return true;
}

static Measures *item_at(MeasuresArray array, size_t index)
{
    return (Measures *)((char *)array.first + index * array.stride);
}

static GVariant *pack_histograms(MeasuresArray array)
{
    VECTOR(Bucket) buckets = {0};
    for (uint32_t item = 0; item < array.count; item++) {
        const Histogram *histogram = item_at(array, item)->durations;
        for (uint32_t i = 0; histogram && i < histogram->length; i++)
            if (histogram->counts[i])
                vector_push(buckets, (Bucket){item, histogram->first + i, histogram->counts[i]});
    }
    return pack_vector("a(uut)", buckets);
}

GVariant *measures_pack(MeasuresArray array)
{
    uint64_t *columns[MEASURE_COUNT] = {0};
    for (size_t item = 0; item < array.count; item++) {
        const uint64_t *values = item_at(array, item)->of;
        for (Measure which = 0; which < MEASURE_COUNT; which++) {
            if (values[which] && !columns[which])
                columns[which] = g_new0(uint64_t, array.count);
            if (values[which])
                columns[which][item] = values[which];
        }
    }
    GVariantBuilder named = BUILDER("a(sat)");
    for (Measure which = 0; which < MEASURE_COUNT; which++) {
        g_assert(measure_names[which]);
        if (columns[which])
            g_variant_builder_add(&named, "(s@at)", measure_names[which],
                                  pack_array("at", columns[which], array.count, sizeof(uint64_t)));
    }
    return g_variant_new("(a(sat)@a(uut))", &named, pack_histograms(array));
}

static bool unpack_histograms(GVariant *packed, MeasuresArray array, size_t *room, GError **error)
{
    gsize count = 0;
    const Bucket *buckets = g_variant_get_fixed_array(packed, &count, sizeof *buckets);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        uint32_t item = buckets[first].item;
        while (end < count && buckets[end].item == item &&
               buckets[end].bucket > buckets[end - 1].bucket)
            end++;
        uint32_t last = buckets[end - 1].bucket;
        if (item >= array.count || last >= HISTOGRAM_BUCKETS || item_at(array, item)->durations)
            return unpack_fail("histograms", error);
        if (!unpack_claim(room, (last - buckets[first].bucket + 1) * sizeof(uint64_t), error))
            return false;
        Histogram **histogram = &item_at(array, item)->durations;
        histogram_add_bucket(histogram, last, 0); /* So that it grows only once. */
        for (size_t i = first; i < end; i++)
            histogram_add_bucket(histogram, buckets[i].bucket, buckets[i].count);
    }
    return true;
}

bool measures_unpack(GVariant *packed, MeasuresArray array, size_t *room, GError **error)
{
    g_autoptr(GVariantIter) columns = NULL;
    g_autoptr(GVariant) histograms = NULL;
    g_variant_get(packed, "(a(sat)@a(uut))", &columns, &histograms);
    const char *name = NULL;
    for (GVariant *next = NULL; g_variant_iter_next(columns, "(&s@at)", &name, &next);) {
        g_autoptr(GVariant) column = next;
        gsize count = 0;
        const uint64_t *values = g_variant_get_fixed_array(column, &count, sizeof *values);
        int which = unpack_name(name, measure_names, MEASURE_COUNT, NULL);
        if (count != array.count)
            return unpack_fail("measures", error);
        /* A measure of a later release is one that no metric of ours reads. */
        for (size_t item = 0; which >= 0 && item < count; item++)
            item_at(array, item)->of[which] = values[item];
    }
    return unpack_histograms(histograms, array, room, error);
}
