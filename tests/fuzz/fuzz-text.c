/* fuzz-text.c: the targets for what users type: specs, expressions and scripts. */
#include "commands/script.h"
#include "fuzz.h"

/* These targets change only settings, so one load serves all inputs. */
static Analyzer *fresh_analyzer(void)
{
    static Analyzer *analyzer;
    if (!analyzer) {
        g_autoptr(GError) error = NULL;
        g_autofree char *path = realpath(SOUND_TRACE, NULL);
        analyzer = analyzer_of(path);
        analyzer_load(analyzer, &error);
        g_assert_no_error(error);
    }
    settings_clear(&analyzer->settings);
    settings_init(&analyzer->settings);
    return analyzer;
}

static void check_round_trip(const char *text, const SpecContext *context)
{
    g_auto(MetricList) list = {0};
    g_auto(MetricList) again = {0};
    g_autoptr(GError) error = NULL;
    if (!metric_list_parse(text, context, &list, NULL))
        return;
    g_autofree char *spec = metric_list_spec(&list);
    metric_list_parse(spec, context, &again, &error);
    g_assert_no_error(error);
    g_autofree char *second = metric_list_spec(&again);
    g_assert_cmpstr(spec, ==, second);
}

void fuzz_specs(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    Analyzer *analyzer = fresh_analyzer();
    SpecContext context = analyzer_spec_context(analyzer);
    check_round_trip(text, &context);
    context.is_attributed = true;
    check_round_trip(text, &context);
    if (run_command(analyzer, "sort", text, NULL) + run_command(analyzer, "metrics", text, NULL))
        run_command(analyzer, "functions", NULL);
    if (run_command(analyzer, "cmetrics", text, NULL) + run_command(analyzer, "csort", text, NULL))
        run_command(analyzer, "calltree", NULL);
    run_command(analyzer, "series", text, NULL);
    if (run_command(analyzer, "dmetrics", text, NULL) + run_command(analyzer, "dsort", text, NULL))
        run_command(analyzer, "metrics", "default", NULL);
}

void fuzz_expressions(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    Analyzer *analyzer = fresh_analyzer();
    if (run_command(analyzer, "metric_define", "own", text, NULL) &&
        run_command(analyzer, "metrics", "own", NULL))
        run_command(analyzer, "functions", NULL);
    if (run_command(analyzer, "indxobj_define", "Own", text, NULL))
        run_command(analyzer, "indxobj", "Own", NULL);
    if (run_command(analyzer, "filters", text, NULL))
        run_command(analyzer, "functions", NULL);
}

void fuzz_scripts(const uint8_t *data, size_t size)
{
    /* With no slash, a script can name nothing outside the scratch folder. */
    if (memchr(data, '/', size))
        return;
    write_file("in", data, size);
    g_autoptr(Analyzer) checker = analyzer_new();
    checker->mode = size % 2 ? RUN_DRY : RUN_FROM_RC;
    script_run_file(checker, "in", NULL);
    g_autoptr(Analyzer) analyzer = analyzer_of(SOUND_TRACE);
    analyzer->settings.goes_on_after_errors = true;
    script_run_file(analyzer, "in", NULL);
}
