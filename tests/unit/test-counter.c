/* test-counter.c: readings to windows, and amounts over ranges of time. */
#include "profile/counter.h"
#include "profile/ramp.h"
#include "unit.h"

#define MS INT64_C(1000000)

/* Readings are 50 ms apart. */
static const struct {
    uint64_t readings[5];
    double total;
    int64_t covered_ms;
    uint64_t windows, falls;
} histories[] = {
    {{100, 110, 130, 160, 200}, 100, 200, 4, 0},
    {{100, 100, 130, 130, 200}, 100, 200, 2, 0},
    {{100, 110, 5, 35, 75}, 80, 150, 3, 1},
    {{0, 0, 0, 0, 0}, 0, 0, 0, 0},
};

START_TEST(energy_is_the_sum_of_the_rises)
{
    Counter counter = {.id.kind = COUNTER_ENERGY};
    for (int i = 0; i < 5; i++) {
        /* The first tracer writes each reading twice. */
        counter_read_amount(&counter, (i + 1) * 50 * MS, histories[_i].readings[i]);
        counter_read_amount(&counter, (i + 1) * 50 * MS + 900, histories[_i].readings[i]);
    }
    counter_summarize(&counter);
    ck_assert_double_eq(counter.total, histories[_i].total);
    ck_assert_int_eq(counter.covered_ns, histories[_i].covered_ms * MS);
    ck_assert_uint_eq(counter.window_count, histories[_i].windows);
    ck_assert_uint_eq(counter.falls, histories[_i].falls);
    counter_drop_windows(&counter);
}
END_TEST

START_TEST(level_holds_until_the_next_reading)
{
    Counter counter = {.id.kind = COUNTER_FREQUENCY};
    counter_read_level(&counter, 10 * MS, 1000);
    counter_read_level(&counter, 40 * MS, 1600);
    counter_read_level(&counter, 50 * MS, 200);
    counter_summarize(&counter);
    ck_assert_double_eq(counter.total / (double)counter.covered_ns, 1150);
    counter_drop_windows(&counter);
}
END_TEST

START_TEST(adjoining_ranges_of_a_ramp_add_up_exactly)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    Ramp ramp = {0};
    int64_t end_ns = 0;
    int64_t total = 0;
    for (int i = 0; i < 50; i++) {
        int64_t start_ns = end_ns + g_rand_int_range(random, 0, 2) * 100;
        int64_t amount = g_rand_int_range(random, 0, 1 << 30);
        end_ns = start_ns + g_rand_int_range(random, 1, 1000);
        ramp_add(&ramp, start_ns, end_ns, amount);
        total += amount;
    }
    for (int64_t from_ns = -5, to_ns = 0; from_ns < end_ns; from_ns = to_ns) {
        size_t hint = (size_t)g_rand_int_range(random, 0, 60);
        to_ns = from_ns + g_rand_int_range(random, 1, 700);
        int64_t part = ramp_between(&ramp, from_ns, to_ns, &hint);
        ck_assert_int_ge(part, 0);
        total -= part;
    }
    ck_assert_int_eq(total, 0);
    vector_free(ramp);
}
END_TEST

START_TEST(union_counts_each_instant_once)
{
    enum { END_NS = 300 };
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    bool is_covered[2 * END_NS] = {false};
    Ramp ramp = {0};
    for (int start = 0; start < END_NS; start += g_rand_int_range(random, 0, 20)) {
        int length = g_rand_int_range(random, 0, 30);
        ramp_unite(&ramp, start, start + length);
        memset(is_covered + start, true, (size_t)length);
    }
    size_t hint = 0;
    for (int time = 0, covered = 0; time < 2 * END_NS; covered += is_covered[time++])
        ck_assert_int_eq(ramp_at(&ramp, time, &hint), covered);
    vector_free(ramp);
}
END_TEST

void add_counter_tests(TCase *tcase)
{
    ADD_CASES(tcase, energy_is_the_sum_of_the_rises, histories);
    tcase_add_test(tcase, level_holds_until_the_next_reading);
    ADD_PROPERTY(tcase, adjoining_ranges_of_a_ramp_add_up_exactly);
    ADD_PROPERTY(tcase, union_counts_each_instant_once);
}
