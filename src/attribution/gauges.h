/* gauges.h: what the counters of a host say about any stretch of time. Needs KEEP_SAMPLES. */
#pragma once
#include "profile/profile.h"

typedef struct {
    Ramp covered;         /* Time, by the place's meter. */
    Ramp cycles, clocked; /* Of its clock, and the time in which that is known. */
    size_t covered_hint, cycles_hint, clocked_hint;
} PlaceGauge;

typedef struct {
    Ramp energy_uj;
    size_t hint;
} CardGauge;

typedef struct {
    VECTOR(PlaceGauge) places;
    VECTOR(CardGauge) cards;  /* Of the counters whose sum is the host's energy. */
    const EnergyShape *shape; /* Or NULL. */
} Gauges;

void gauges_init(Gauges *gauges, const HostFacts *facts);
/* Makes gauges_measure() count cycles too. Needs the operations. */
void gauges_add_clocks(Gauges *gauges, const Profile *profile);
void gauges_clear(Gauges *gauges);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gauges, gauges_clear)

/* Adds the measures of an operation that follow from when and where it ran. */
static ALWAYS_INLINE void gauges_measure(Gauges *gauges, uint32_t place, int64_t from_ns,
                                         int64_t to_ns, Measures *into)
{
    if (place == NO_INDEX)
        return;
    PlaceGauge *gauge = &gauges->places.at[place];
    if (gauge->covered.length > 0)
        measure_add(into, SUM_COVERED_NS,
                    ramp_between(&gauge->covered, from_ns, to_ns, &gauge->covered_hint));
    if (gauge->clocked.length > 0) {
        measure_add(into, SUM_CYCLES,
                    ramp_between(&gauge->cycles, from_ns, to_ns, &gauge->cycles_hint));
        measure_add(into, SUM_CLOCKED_NS,
                    ramp_between(&gauge->clocked, from_ns, to_ns, &gauge->clocked_hint));
    }
}

/* Returns the microjoules that all cards drew. */
int64_t gauges_energy(Gauges *gauges, int64_t from_ns, int64_t to_ns);

void ramp_add_windows(Ramp *ramp, const Counter *counter);

/* Returns the part of an amount, spread evenly over [start, end), that lies in [from, to). */
static ALWAYS_INLINE int64_t clip_amount(int64_t amount, int64_t start_ns, int64_t end_ns,
                                         int64_t from_ns, int64_t to_ns)
{
    if (from_ns <= start_ns && end_ns <= to_ns)
        return amount;
    return prorate(amount, CLAMP(to_ns, start_ns, end_ns) - start_ns, end_ns - start_ns) -
           prorate(amount, CLAMP(from_ns, start_ns, end_ns) - start_ns, end_ns - start_ns);
}

/* Adds the part [from, to) of a stretch of <idle>, <card> or <cpu>. Returns its GPU microjoules. */
static ALWAYS_INLINE int64_t rest_measure(const Profile *profile, const Span *rest, int64_t from_ns,
                                          int64_t to_ns, Measures *into)
{
    int64_t energy_uj = clip_amount(rest->energy_uj, rest->start_ns, rest->end_ns, from_ns, to_ns);
    if (profile->cells.at[rest->cell].place == NO_INDEX) {
        measure_add(into, SUM_CPU_UJ, energy_uj);
        return 0;
    }
    measure_add(into, SUM_ENERGY_UJ, energy_uj);
    measure_add(into, SUM_DYNAMIC_UJ,
                clip_amount(rest->dynamic_uj, rest->start_ns, rest->end_ns, from_ns, to_ns));
    measure_add(into, SUM_REST_NS, to_ns - from_ns);
    return energy_uj;
}

/* Returns the slices of an operation. Operations are asked for in order, with `next` starting at 0.
 */
static ALWAYS_INLINE const EnergySlice *operation_slices(const Profile *profile, size_t operation,
                                                         size_t *next, size_t *count)
{
    size_t first = *next;
    while (*next < profile->slices.length && profile->slices.at[*next].operation == operation)
        ++*next;
    *count = *next - first;
    return *count ? &profile->slices.at[first] : NULL;
}

typedef struct {
    int64_t energy_uj, dynamic_uj;
} Joules;

static ALWAYS_INLINE Joules operation_joules(const Span *span, const EnergySlice *slices,
                                             size_t count, int64_t from_ns, int64_t to_ns)
{
    Joules joules = {clip_amount(span->energy_uj, span->start_ns, span->end_ns, from_ns, to_ns),
                     clip_amount(span->dynamic_uj, span->start_ns, span->end_ns, from_ns, to_ns)};
    for (size_t i = 0; i < count && slices[i].start_ns < to_ns; i++) {
        if (slices[i].end_ns > from_ns) {
            joules.energy_uj += clip_amount(slices[i].energy_uj, slices[i].start_ns,
                                            slices[i].end_ns, from_ns, to_ns);
            joules.dynamic_uj += clip_amount(slices[i].dynamic_uj, slices[i].start_ns,
                                             slices[i].end_ns, from_ns, to_ns);
        }
    }
    return joules;
}
