/* main.c: runs the unit tests. CK_RUN_CASE=expr runs one case; CK_FORK=no suits a debugger. */
#include "unit.h"

#include <ftw.h>
#include <stdio.h>

static const struct {
    const char *name;
    void (*add)(TCase *tcase);
} cases[] = {
    {"units", add_units_tests},          {"escape", add_escape_tests},
    {"diagnose", add_diagnose_tests},    {"containers", add_container_tests},
    {"files", add_file_tests},           {"expr", add_expr_tests},
    {"qualifiers", add_qualifier_tests}, {"description", add_description_tests},
    {"reader", add_reader_tests},        {"counter", add_counter_tests},
    {"recorder", add_recorder_tests},    {"device", add_device_tests},
    {"metrics", add_metric_tests},
};

static char *scratch;

char *scratch_path(const char *name)
{
    g_autofree char *folder = g_build_filename(scratch, "XXXXXX", NULL);
    ck_assert_ptr_nonnull(g_mkdtemp(folder));
    return g_build_filename(folder, name, NULL);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    scratch = g_dir_make_tmp("thapi-unit-XXXXXX", NULL);
    if (!scratch)
        return 1;
    Suite *suite = suite_create("thapi-print");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        TCase *tcase = tcase_create(cases[i].name);
        tcase_set_timeout(tcase, 120); /* Only a hang takes this long. */
        cases[i].add(tcase);
        suite_add_tcase(suite, tcase);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    g_free(scratch);
    return failed > 0;
}
