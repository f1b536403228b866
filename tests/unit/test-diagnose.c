#include "base/diagnose.h"
#include "unit.h"

static const char *const words[] = {"energy", "errors", "time", "timerange", NULL};

static const struct {
    const char *word, *nearest;
} slips[] = {{"enrgy", "energy"}, {"tiem", "time"}, {"ERRORZ", "errors"}, {"power", NULL}};

START_TEST(nearest_word_is_offered_if_near)
{
    Suggestion suggestion = {.word = slips[_i].word};
    for (const char *const *word = words; *word; word++)
        suggestion_offer(&suggestion, *word);
    ck_assert_pstr_eq(suggestion.nearest, slips[_i].nearest);
}
END_TEST

static const struct {
    const char *word;
    int choice;
} choices[] = {{"EN", 0}, {"time", 2}, {"timer", 3}, {"e", -1}, {"", -1}, {"x", -1}};

START_TEST(choice_takes_a_unique_prefix)
{
    g_autoptr(GError) error = NULL;
    ck_assert_int_eq(choice_parse(choices[_i].word, words, &error), choices[_i].choice);
    if (choices[_i].choice < 0)
        assert_message_has(error, "energy, errors, time, timerange");
}
END_TEST

START_TEST(caret_counts_columns_and_not_bytes)
{
    g_autoptr(GError) error = g_error_new_literal(THAPI_ERROR, ERROR_FAILED, "bad");
    error_point_at(&error, "é漢x", strlen("é漢"));
    ck_assert_str_eq(error->message, "bad\n    é漢x\n       ^");
}
END_TEST

void add_diagnose_tests(TCase *tcase)
{
    ADD_CASES(tcase, nearest_word_is_offered_if_near, slips);
    ADD_CASES(tcase, choice_takes_a_unique_prefix, choices);
    tcase_add_test(tcase, caret_counts_columns_and_not_bytes);
}
