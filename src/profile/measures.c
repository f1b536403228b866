#include "profile/measures.h"

static bool is_extreme(Measure which)
{
    return which == MOST_NS || which == LEAST_NS_INVERTED || which == MOST_BYTES ||
           which == LEAST_BYTES_INVERTED;
}

void measures_count_rest(Measures *measures, unsigned counts, uint64_t bytes)
{
    if (counts & COUNTS_BYTES)
        measures->of[SUM_BYTES] += bytes;
    if (counts & COUNTS_TRAFFIC) {
        measures->of[SUM_TRANSFERS]++;
        measures->of[SUM_TRAFFIC] += bytes;
        measure_raise(measures, MOST_BYTES, bytes);
        measure_raise(measures, LEAST_BYTES_INVERTED, ~bytes);
    }
    measures->of[SUM_UNSIZED] += (counts & COUNTS_UNSIZED) != 0;
    measures->of[SUM_OPEN] += (counts & COUNTS_OPEN) != 0;
    measures->of[SUM_UNTIMED] += (counts & COUNTS_UNTIMED) != 0;
    measures->of[SUM_ERRORS] += (counts & COUNTS_ERROR) != 0;
}

void measures_add(Measures *into, const Measures *from, bool with_histogram)
{
#pragma GCC unroll 64
    for (Measure which = 0; which < NODE_CAPACITY_NS; which++) {
        if (is_extreme(which))
            measure_raise(into, which, from->of[which]);
        else
            into->of[which] += from->of[which];
    }
    into->recorded |= from->recorded;
    if (with_histogram)
        histogram_merge(&into->durations, from->durations);
}

void measures_subtract(Measures *from, const Measures *part)
{
    for (Measure which = 0; which < NODE_CAPACITY_NS; which++)
        if (!is_extreme(which))
            from->of[which] -= part->of[which];
}

void measures_merge(Measures *into, const Measures *from, Concurrency concurrency)
{
    measures_add(into, from, true);
    into->of[NODE_CAPACITY_NS] += from->of[NODE_CAPACITY_NS];
    into->of[NODE_WALL_UJ] += from->of[NODE_WALL_UJ];
    if (concurrency == SIDE_BY_SIDE)
        measure_raise(into, NODE_WALL_NS, from->of[NODE_WALL_NS]);
    else
        into->of[NODE_WALL_NS] += from->of[NODE_WALL_NS];
}

void measures_clear(Measures *measures)
{
    g_clear_pointer(&measures->durations, g_free);
}
