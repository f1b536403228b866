/* clock.h: maps the ticks of a device, which wrap and drift, to the host's time. */
#pragma once
#include "base/common.h"

typedef struct {
    int64_t host_ns; /* 0 if there is none. */
    uint64_t ticks;
} ClockPair;

typedef struct {
    double nominal_tick_ns; /* 0 if unknown. Durations use it, as iprof's do. */
    double tick_ns;         /* As measured against the host's clock. */
    uint64_t kernel_mask;   /* The valid bits of an operation's ticks. */
    ClockPair first, latest;
    int64_t recalibrate_ns;
} DeviceClock;

void device_clock_init(DeviceClock *clock, double tick_ns, unsigned kernel_bits);
void device_clock_calibrate(DeviceClock *clock);

static ALWAYS_INLINE void device_clock_add_pair(DeviceClock *clock, ClockPair pair)
{
    clock->latest = pair;
    if (G_UNLIKELY(pair.host_ns >= clock->recalibrate_ns))
        device_clock_calibrate(clock);
}

static ALWAYS_INLINE int64_t device_clock_duration(const DeviceClock *clock, uint64_t start,
                                                   uint64_t end)
{
    return round_bounded(
        MIN((double)((end - start) & clock->kernel_mask) * clock->nominal_tick_ns, 0x1p54));
}

/* Returns the first time from `submit_ns` on at which the clock showed `ticks`, as reckoned from
 * `anchor`. If it did so just before, within the error of reckoning, returns that earlier time. */
int64_t device_clock_time(const DeviceClock *clock, ClockPair anchor, uint64_t ticks,
                          int64_t submit_ns);

/* How far off a time reckoned from `anchor` may be. */
static inline int64_t device_clock_slack(ClockPair anchor, int64_t time_ns)
{
    return 100000 + ABS(time_ns - anchor.host_ns) / 200;
}

static inline int64_t device_clock_wrap_ns(const DeviceClock *clock)
{
    return round_bounded(((double)clock->kernel_mask + 1) * clock->tick_ns);
}
