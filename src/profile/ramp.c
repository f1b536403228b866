#include "profile/ramp.h"

void ramp_add(Ramp *ramp, int64_t start_ns, int64_t end_ns, int64_t amount)
{
    int64_t before = 0;
    if (ramp->length > 0) {
        before =
            (int64_t)((uint64_t)vector_last(*ramp).before + (uint64_t)vector_last(*ramp).amount);
        start_ns = MAX(start_ns, vector_last(*ramp).end_ns);
    }
    if (end_ns > start_ns)
        vector_push(*ramp, (RampStretch){start_ns, end_ns, amount, before});
}

void ramp_unite(Ramp *ramp, int64_t start_ns, int64_t end_ns)
{
    if (ramp->length == 0 || start_ns > vector_last(*ramp).end_ns) {
        ramp_add(ramp, start_ns, end_ns, end_ns - start_ns);
        return;
    }
    RampStretch *last = &vector_last(*ramp);
    last->end_ns = MAX(last->end_ns, end_ns);
    last->amount = last->end_ns - last->start_ns;
}

size_t ramp_search(const Ramp *ramp, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = ramp->length; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ramp->at[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
