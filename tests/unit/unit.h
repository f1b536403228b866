/* unit.h: what the unit tests share. Each file adds its tests to one case of main.c's table. */
#pragma once
#include "base/common.h"

#include <check.h>

/* A property test runs once per seed, which is its loop index. */
enum { SEEDS = 20 };

#define ADD_CASES(tcase, test, cases) tcase_add_loop_test(tcase, test, 0, G_N_ELEMENTS(cases))
#define ADD_PROPERTY(tcase, test) tcase_add_loop_test(tcase, test, 0, SEEDS)

static inline void assert_message_has(const GError *error, const char *text)
{
    const char *message = error ? error->message : "(no error)";
    ck_assert_msg(error && strstr(message, text), "'%s' is not in '%s'", text, message);
}

/* Returns the path of `name` in a new folder, which is removed when all tests have run. */
char *scratch_path(const char *name);

void add_units_tests(TCase *tcase);
void add_escape_tests(TCase *tcase);
void add_diagnose_tests(TCase *tcase);
void add_container_tests(TCase *tcase);
void add_file_tests(TCase *tcase);
void add_expr_tests(TCase *tcase);
void add_qualifier_tests(TCase *tcase);
void add_description_tests(TCase *tcase);
void add_reader_tests(TCase *tcase);
void add_counter_tests(TCase *tcase);
void add_recorder_tests(TCase *tcase);
void add_device_tests(TCase *tcase);
void add_metric_tests(TCase *tcase);
