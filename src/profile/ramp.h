/* ramp.h: an amount that accrues evenly within each of some disjoint stretches of time.
 * What adjoining ranges take from it adds up exactly. A zeroed ramp is empty. */
#pragma once
#include "base/vector.h"

typedef struct {
    int64_t start_ns, end_ns;
    int64_t amount;
    int64_t before; /* The sum of the earlier amounts. */
} RampStretch;

typedef VECTOR(RampStretch) Ramp;

/* Stretches come in order. One of no length is ignored. */
void ramp_add(Ramp *ramp, int64_t start_ns, int64_t end_ns, int64_t amount);

/* Builds the union of stretches that come in order of start; the amount is their time. */
void ramp_unite(Ramp *ramp, int64_t start_ns, int64_t end_ns);

size_t ramp_search(const Ramp *ramp, int64_t time_ns);

/* Returns the first stretch that ends after `time_ns`, or the length. `hint` is any earlier answer;
 * it makes rising times cheap. */
static ALWAYS_INLINE size_t ramp_find(const Ramp *ramp, int64_t time_ns, size_t hint)
{
    if (hint > ramp->length || (hint > 0 && ramp->at[hint - 1].end_ns > time_ns))
        return ramp_search(ramp, time_ns);
    for (size_t last = hint + 8; hint < ramp->length && ramp->at[hint].end_ns <= time_ns; hint++)
        if (hint == last)
            return ramp_search(ramp, time_ns);
    return hint;
}

/* Returns what has accrued by `time_ns`, and updates `hint`. */
static ALWAYS_INLINE int64_t ramp_at(const Ramp *ramp, int64_t time_ns, size_t *hint)
{
    *hint = ramp_find(ramp, time_ns, *hint);
    if (*hint == ramp->length)
        return ramp->length ? vector_last(*ramp).before + vector_last(*ramp).amount : 0;
    const RampStretch *stretch = &ramp->at[*hint];
    int64_t elapsed_ns = MAX(0, time_ns - stretch->start_ns);
    int64_t length_ns = stretch->end_ns - stretch->start_ns;
    return stretch->before + (stretch->amount == length_ns
                                  ? elapsed_ns
                                  : prorate(stretch->amount, elapsed_ns, length_ns));
}

static ALWAYS_INLINE int64_t ramp_between(const Ramp *ramp, int64_t from_ns, int64_t to_ns,
                                          size_t *hint)
{
    int64_t before = ramp_at(ramp, from_ns, hint);
    size_t later = *hint;
    return ramp_at(ramp, to_ns, &later) - before;
}
