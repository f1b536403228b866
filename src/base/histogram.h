/* histogram.h: counts of values in logarithmic buckets. Histograms merge exactly, and a quantile
 * read from one is within 0.8% of the true value. */
#pragma once
#include "base/common.h"

typedef struct {
    uint32_t first, length; /* The range of buckets held. */
    uint64_t counts[];
} Histogram;

enum { HISTOGRAM_BUCKETS = 59 * 64 };

/* These take the address of a pointer that may be NULL, and move the block. Free with g_free. */
void histogram_add(Histogram **histogram, uint64_t value);
void histogram_add_bucket(Histogram **histogram, uint32_t bucket, uint64_t count);
void histogram_merge(Histogram **into, const Histogram *from);

/* Returns the least value that `fraction` of all values do not exceed. */
uint64_t histogram_quantile(const Histogram *histogram, double fraction);

/* Returns the least value of a bucket. */
uint64_t histogram_bucket_start(uint32_t bucket);
