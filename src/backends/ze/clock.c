#include "backends/ze/clock.h"

#include <math.h>

/* A pair is good to microseconds, so over less than this the nominal tick is the better guess. */
#define LEAST_SPAN_NS 20000000
/* Real clocks drift by about a thousandth. More means that a pair is wrong. */
#define MOST_DRIFT 0.02

void device_clock_init(DeviceClock *clock, double tick_ns, unsigned kernel_bits)
{
    bool is_usable = tick_ns > 0 && tick_ns < 1e9 && kernel_bits > 0;
    clock->nominal_tick_ns = clock->tick_ns = is_usable ? tick_ns : 0;
    clock->kernel_mask = kernel_bits >= 64 ? UINT64_MAX : (UINT64_C(1) << kernel_bits) - 1;
}

/* Returns the signed distance, within half a wrap, from `expected` ticks after `from` to `to`. */
static ALWAYS_INLINE int64_t surplus_ticks(const DeviceClock *clock, uint64_t from,
                                           int64_t expected, uint64_t to)
{
    uint64_t sign = clock->kernel_mask ^ clock->kernel_mask >> 1;
    return (int64_t)((((to - from - (uint64_t)expected) & clock->kernel_mask) ^ sign) - sign);
}

void device_clock_calibrate(DeviceClock *clock)
{
    if (!clock->first.host_ns)
        clock->first = clock->latest;
    int64_t span_ns = clock->latest.host_ns - clock->first.host_ns;
    clock->recalibrate_ns = clock->latest.host_ns + MAX(span_ns / 16, LEAST_SPAN_NS / 4);
    if (span_ns < LEAST_SPAN_NS || clock->tick_ns == 0)
        return;
    int64_t expected = round_bounded((double)span_ns / clock->tick_ns);
    double ticks = (double)expected +
                   (double)surplus_ticks(clock, clock->first.ticks, expected, clock->latest.ticks);
    if (ticks > 0 && fabs((double)span_ns / ticks / clock->nominal_tick_ns - 1) < MOST_DRIFT)
        clock->tick_ns = (double)span_ns / ticks;
}

int64_t device_clock_time(const DeviceClock *clock, ClockPair anchor, uint64_t ticks,
                          int64_t submit_ns)
{
    int64_t expected = round_bounded((double)(submit_ns - anchor.host_ns) / clock->tick_ns);
    double elapsed = (double)expected + (double)surplus_ticks(clock, anchor.ticks, expected, ticks);
    int64_t time_ns = anchor.host_ns + round_bounded(elapsed * clock->tick_ns);
    /* Anything within an eighth of a wrap is early rather than late: queues are seldom so long. */
    int64_t wrap_ns = time_ns < submit_ns ? device_clock_wrap_ns(clock) : 0;
    return submit_ns - time_ns > wrap_ns / 8 ? time_ns + wrap_ns : time_ns;
}
