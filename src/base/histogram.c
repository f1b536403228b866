#include "base/histogram.h"

#include <math.h>

/* Each power of two is cut into 64 buckets; values below 128 have a bucket each. */
enum { SUB_BITS = 6, SUB_COUNT = 1 << SUB_BITS };

static uint32_t bucket_of(uint64_t value)
{
    uint32_t shift = (uint32_t)(63 - SUB_BITS - __builtin_clzll(value | SUB_COUNT));
    return shift * SUB_COUNT + (uint32_t)(value >> shift);
}

uint64_t histogram_bucket_start(uint32_t bucket)
{
    uint32_t shift = bucket < SUB_COUNT ? 0 : bucket / SUB_COUNT - 1;
    return (uint64_t)(bucket - shift * SUB_COUNT) << shift;
}

static uint64_t middle_of(uint32_t bucket)
{
    uint64_t start = histogram_bucket_start(bucket);
    return start + (histogram_bucket_start(bucket + 1) - start) / 2;
}

/* Widens the histogram to hold the buckets [first, end). */
static void cover(Histogram **histogram, uint32_t first, uint32_t end)
{
    Histogram *old = *histogram;
    if (old && first >= old->first && end <= old->first + old->length)
        return;
    if (old) {
        first = MIN(first, old->first);
        end = MAX(end, old->first + old->length);
    }
    Histogram *wider = g_malloc0(sizeof *wider + (end - first) * sizeof(uint64_t));
    wider->first = first;
    wider->length = end - first;
    if (old)
        memcpy(wider->counts + (old->first - first), old->counts, old->length * sizeof(uint64_t));
    g_free(old);
    *histogram = wider;
}

void histogram_add_bucket(Histogram **histogram, uint32_t bucket, uint64_t count)
{
    cover(histogram, bucket, bucket + 1);
    (*histogram)->counts[bucket - (*histogram)->first] += count;
}

void histogram_add(Histogram **histogram, uint64_t value)
{
    histogram_add_bucket(histogram, bucket_of(value), 1);
}

void histogram_merge(Histogram **into, const Histogram *from)
{
    if (!from)
        return;
    cover(into, from->first, from->first + from->length);
    for (uint32_t i = 0; i < from->length; i++)
        (*into)->counts[from->first - (*into)->first + i] += from->counts[i];
}

uint64_t histogram_quantile(const Histogram *histogram, double fraction)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < histogram->length; i++)
        total += histogram->counts[i];
    double rank = ceil(fraction * (double)total - 1e-9);
    uint32_t i = 0;
    for (uint64_t seen = 0; i + 1 < histogram->length; i++) {
        seen += histogram->counts[i];
        if ((double)seen >= rank)
            break;
    }
    return middle_of(histogram->first + i);
}
