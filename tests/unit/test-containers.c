#include "base/histogram.h"
#include "base/id-map.h"
#include "base/parallel.h"
#include "base/vector.h"
#include "unit.h"

#include <math.h>

START_TEST(id_map_agrees_with_an_array)
{
    enum { KEYS = 500 };
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    g_auto(IdMap) map = {0};
    uint32_t values[KEYS];
    memset(values, 0xFF, sizeof values);
    int shift = g_rand_int_range(random, 0, 55); /* Handles differ in any few bits. */
    for (uint32_t value = 0; value < KEYS; value++) {
        uint64_t key = (uint64_t)g_rand_int_range(random, 0, KEYS);
        id_map_set(&map, key << shift, values[key] = value);
    }
    for (uint64_t key = 0; key < KEYS; key++)
        ck_assert_uint_eq(id_map_get(&map, key << shift), values[key]);
}
END_TEST

static int compare_values(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

START_TEST(merged_histograms_give_quantiles_within_a_percent)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    VECTOR(uint64_t) values = {0};
    Histogram *halves[2] = {0};
    for (int i = 0; i < 100; i++) {
        vector_push(values, (uint64_t)exp2(g_rand_double_range(random, -1, 3 * _i + 6)));
        histogram_add(&halves[i % 2], vector_last(values));
    }
    histogram_merge(&halves[0], halves[1]);
    vector_sort(values, compare_values);
    for (int percent = 1; percent <= 100; percent++) {
        double exact = (double)values.at[percent - 1];
        ck_assert_double_le(fabs((double)histogram_quantile(halves[0], percent / 100.0) - exact),
                            exact / 100);
    }
    g_free(halves[0]);
    g_free(halves[1]);
    vector_free(values);
}
END_TEST

START_TEST(vector_extends_with_zeros_and_removes_in_order)
{
    IndexVector vector = {0};
    for (uint32_t i = 1; i <= 3; i++)
        vector_push(vector, i);
    vector_remove(vector, 0);
    vector_extend(vector, 4);
    ck_assert_uint_eq(vector.length, 4);
    ck_assert(memcmp(vector.at, (uint32_t[]){2, 3, 0, 0}, vector_bytes(vector)) == 0);
    vector_free(vector);
}
END_TEST

enum { PIECES = 100 };

static bool count_piece(size_t index, unsigned worker G_GNUC_UNUSED, void *data, GError **error)
{
    ((int *)data)[index]++;
    return index < PIECES || FAIL(error, "piece %zu", index);
}

START_TEST(each_piece_is_done_once)
{
    int counts[PIECES] = {0};
    ck_assert(parallel_for(PIECES, _i, count_piece, counts, NULL));
    for (size_t i = 0; i < PIECES; i++)
        ck_assert_int_eq(counts[i], 1);
}
END_TEST

START_TEST(first_failed_piece_gives_the_error)
{
    g_autoptr(GError) error = NULL;
    int counts[2 * PIECES] = {0};
    ck_assert(!parallel_for(G_N_ELEMENTS(counts), _i, count_piece, counts, &error));
    assert_message_has(error, "piece 100");
}
END_TEST

void add_container_tests(TCase *tcase)
{
    ADD_PROPERTY(tcase, id_map_agrees_with_an_array);
    ADD_PROPERTY(tcase, merged_histograms_give_quantiles_within_a_percent);
    tcase_add_test(tcase, vector_extends_with_zeros_and_removes_in_order);
    tcase_add_loop_test(tcase, each_piece_is_done_once, 1, 5);
    tcase_add_loop_test(tcase, first_failed_piece_gives_the_error, 1, 5);
}
