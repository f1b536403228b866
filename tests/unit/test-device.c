/* test-device.c: the clocks and the memory of Level Zero devices. */
#include "backends/ze/clock.h"
#include "backends/ze/memory.h"
#include "unit.h"

enum { TICK_NS = 80 };

START_TEST(duration_spans_a_wrap)
{
    DeviceClock clock = {0};
    device_clock_init(&clock, TICK_NS, 32);
    ck_assert_int_eq(device_clock_duration(&clock, UINT32_MAX - 1, 3), 5 * TICK_NS);
    ck_assert_int_eq(device_clock_duration(&clock, 7, 7), 0);
}
END_TEST

START_TEST(drifting_clock_is_followed_over_many_wraps)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    double ticks_per_ns = g_rand_double_range(random, 0.998, 1.002) / TICK_NS;
    uint64_t first_tick = g_rand_int(random);
    DeviceClock clock = {0};
    device_clock_init(&clock, TICK_NS, 32);
    for (int64_t now_ns = NS_PER_SECOND; now_ns < 20000 * NS_PER_SECOND; now_ns += now_ns / 2) {
        uint64_t ticks = first_tick + (uint64_t)((double)now_ns * ticks_per_ns);
        device_clock_add_pair(&clock, (ClockPair){now_ns, ticks % (UINT64_C(1) << 36)});
    }
    /* A list is replayed long after the last pair, and waits in its queue. */
    int64_t submit_ns = clock.latest.host_ns + 1000 * NS_PER_SECOND;
    int64_t start_ns = submit_ns + g_rand_int_range(random, 0, 200) * NS_PER_SECOND;
    uint32_t start = (uint32_t)(first_tick + (uint64_t)((double)start_ns * ticks_per_ns));
    int64_t error_ns = device_clock_time(&clock, clock.latest, start, submit_ns) - start_ns;
    ck_assert_int_le(ABS(error_ns), 1000);
}
END_TEST

START_TEST(start_just_before_submission_is_not_a_wrap_later)
{
    DeviceClock clock = {0};
    device_clock_init(&clock, TICK_NS, 32);
    ClockPair anchor = {NS_PER_SECOND, 1000};
    ck_assert_int_eq(device_clock_time(&clock, anchor, 999, NS_PER_SECOND),
                     NS_PER_SECOND - TICK_NS);
}
END_TEST

START_TEST(address_has_the_kind_of_its_latest_range)
{
    const uint64_t base = UINT64_C(0xFF) << 56;
    MemoryMap map = {0};
    memory_map_add(&map, (MemoryRange){base, 100, MEMORY_DEVICE});
    ck_assert_int_eq(memory_map_kind(&map, base + 99), MEMORY_DEVICE);
    ck_assert_int_eq(memory_map_kind(&map, base + 100), MEMORY_PAGEABLE);
    memory_map_add(&map, (MemoryRange){base + 50, 100, MEMORY_HOST});
    ck_assert_int_eq(memory_map_kind(&map, base + 99), MEMORY_HOST);
    ck_assert_int_eq(memory_map_kind(&map, base), MEMORY_PAGEABLE);
    memory_map_remove(&map, base + 50);
    ck_assert_int_eq(memory_map_kind(&map, base + 99), MEMORY_PAGEABLE);
    memory_map_clear(&map);
}
END_TEST

void add_device_tests(TCase *tcase)
{
    tcase_add_test(tcase, duration_spans_a_wrap);
    ADD_PROPERTY(tcase, drifting_clock_is_followed_over_many_wraps);
    tcase_add_test(tcase, start_just_before_submission_is_not_a_wrap_later);
    tcase_add_test(tcase, address_has_the_kind_of_its_latest_range);
}
