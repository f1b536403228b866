#include "base/units.h"
#include "unit.h"

#include <math.h>

static const struct {
    const char *text;
    Unit unit;
    double value;
} quantities[] = {
    {"1.5ms", UNIT_NANOSECONDS, 1.5e6}, {"2", UNIT_NANOSECONDS, 2e9},
    {"3µs", UNIT_NANOSECONDS, 3e3},     {".5min", UNIT_NANOSECONDS, 30e9},
    {"4MiB", UNIT_BYTES, 4194304},      {"4mib", UNIT_BYTES, 4194304},
    {"0x10", UNIT_BYTES, 16},           {"2mJ", UNIT_JOULES, 2e-3},
    {"2MJ", UNIT_JOULES, 2e6},          {"1Wh", UNIT_JOULES, 3600},
    {"+5%", UNIT_PERCENT, 5},           {"2GB/s", UNIT_BYTES_PER_SECOND, 2e9},
};

START_TEST(quantity_is_read_in_its_base_unit)
{
    double value = 0;
    ck_assert(quantity_parse(quantities[_i].text, quantities[_i].unit, &value, NULL));
    ck_assert_double_eq_tol(value, quantities[_i].value, quantities[_i].value * 1e-12);
}
END_TEST

static const char *const bad_joules[] = {"", "J", "-", "1ms", "2mj", "1,5J", "1 J", "1e999", "nan"};

START_TEST(bad_quantity_is_rejected)
{
    g_autoptr(GError) error = NULL;
    double value = 0;
    ck_assert_msg(!quantity_parse(bad_joules[_i], UNIT_JOULES, &value, &error), "accepted '%s'",
                  bad_joules[_i]);
    ck_assert_ptr_nonnull(error);
}
END_TEST

static const char *const bad_integers[] = {"", "2x", "abc", "1.5", "-1", "11"};

START_TEST(integer_must_be_whole_and_in_range)
{
    g_autoptr(GError) error = NULL;
    int64_t value = 0;
    ck_assert(integer_parse("10", 0, 10, &value, NULL) && value == 10);
    ck_assert(!integer_parse(bad_integers[_i], 0, 10, &value, &error));
    assert_message_has(error, "from 0 to 10");
}
END_TEST

static const struct {
    double value;
    Unit unit;
    const char *text;
} readables[] = {
    {0, UNIT_NANOSECONDS, "0 s"},
    {999, UNIT_NANOSECONDS, "999 ns"},
    {1.5e6, UNIT_NANOSECONDS, "1.50 ms"},
    {999.9e6, UNIT_NANOSECONDS, "1.00 s"},
    {-12.34e9, UNIT_NANOSECONDS, "-12.3 s"},
    {3090.53, UNIT_JOULES, "3,091 J"},
    {3072, UNIT_BYTES, "3.00 KiB"},
    {1234567, UNIT_COUNT, "1234567"},
    {29.126, UNIT_PERCENT, "29.13%"},
};

START_TEST(people_get_three_digits_and_a_unit)
{
    QuantityText text = quantity_text(readables[_i].value, readables[_i].unit);
    ck_assert_str_eq(text.text, readables[_i].text);
}
END_TEST

START_TEST(fixed_point_is_exact_at_the_extremes)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_fixed(out, -5, 3);
    append_integer(g_string_append_c(out, ' '), INT64_MIN);
    append_unsigned(g_string_append_c(out, ' '), UINT64_MAX);
    ck_assert_str_eq(out->str, "-0.005 -9223372036854775808 18446744073709551615");
}
END_TEST

START_TEST(printed_joules_read_back_to_the_microjoule)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int i = 0; i < 200; i++) {
        int64_t microjoules = llround(pow(10, g_rand_double_range(random, 0, 15)));
        g_autoptr(GString) out = g_string_new(NULL);
        append_real(out, (double)microjoules / 1e6);
        ck_assert_int_eq(llround(g_ascii_strtod(out->str, NULL) * 1e6), microjoules);
    }
}
END_TEST

START_TEST(prorating_does_not_overflow)
{
    ck_assert_int_eq(prorate(INT64_C(1) << 60, INT64_C(3) << 40, INT64_C(4) << 40), INT64_C(3)
                                                                                        << 58);
    ck_assert_int_eq(prorate(7, 0, 0), 0);
    ck_assert_int_eq(round_bounded(NAN), 0);
    ck_assert_int_eq(round_bounded(-INFINITY), -(INT64_C(1) << 60));
}
END_TEST

void add_units_tests(TCase *tcase)
{
    ADD_CASES(tcase, quantity_is_read_in_its_base_unit, quantities);
    ADD_CASES(tcase, bad_quantity_is_rejected, bad_joules);
    ADD_CASES(tcase, integer_must_be_whole_and_in_range, bad_integers);
    ADD_CASES(tcase, people_get_three_digits_and_a_unit, readables);
    tcase_add_test(tcase, fixed_point_is_exact_at_the_extremes);
    ADD_PROPERTY(tcase, printed_joules_read_back_to_the_microjoule);
    tcase_add_test(tcase, prorating_does_not_overflow);
}
