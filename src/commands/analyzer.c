#include "commands/analyzer.h"

#include "base/diagnose.h"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

Analyzer *analyzer_new(void)
{
    Analyzer *analyzer = g_new0(Analyzer, 1);
    settings_init(&analyzer->settings);
    analyzer->experiments = experiments_new();
    return analyzer;
}

void analyzer_free(Analyzer *analyzer)
{
    if (!analyzer)
        return;
    output_free(analyzer->output);
    g_free(analyzer->output_path);
    qualifier_rules_clear(&analyzer->rules);
    g_strfreev(analyzer->paths);
    experiments_free(analyzer->experiments);
    settings_clear(&analyzer->settings);
    g_free(analyzer);
}

void analyzer_forget_rules(Analyzer *analyzer)
{
    qualifier_rules_clear(&analyzer->rules);
}

static void warn_of_losses(const Experiment *experiment)
{
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++) {
        if (experiment->losses.of[kind].count > 0) {
            g_autofree char *text = loss_describe(kind, &experiment->losses.of[kind], true);
            say_warning("%s: %s", experiment->name, text);
        }
    }
}

static bool has_ranks(const Experiment *experiment)
{
    FOR_EACH (host, experiment->hosts)
        FOR_EACH (process, host_facts(host)->processes)
            if (process->rank != NO_RANK)
                return true;
    return false;
}

void analyzer_check_ranks(const Analyzer *analyzer, size_t first)
{
    for (size_t i = first; i < analyzer->experiments->list.length; i++)
        if (!has_ranks(analyzer->experiments->list.at[i]))
            say_warning(_("no process of %s has a rank; rankmap FILE takes the hosts and pids "
                          "that processes lists"),
                        analyzer->experiments->list.at[i]->name);
}

bool analyzer_open(Analyzer *analyzer, const char *const *paths, bool replace, GError **error)
{
    Experiments *experiments = analyzer->experiments;
    size_t known = replace ? 0 : experiments->list.length;
    if (!experiments_open(experiments, paths, replace, analyzer->keep, analyzer->optional, error))
        return false;
    analyzer->has_loaded = true;
    analyzer_forget_rules(analyzer);
    for (size_t i = known; i < experiments->list.length; i++)
        warn_of_losses(experiments->list.at[i]);
    if (experiments->ranks)
        analyzer_check_ranks(analyzer, known);
    return true;
}

bool analyzer_load(Analyzer *analyzer, GError **error)
{
    if (analyzer->mode != RUN_NORMALLY)
        return true;
    if (analyzer->has_loaded)
        return analyzer->experiments->list.length > 0 ||
               FAIL(error, _("no experiment is open; use open_exp TRACE"));
    if (!analyzer->paths) {
        g_autofree char *newest = trace_find_newest(error);
        if (!newest)
            return false;
        say(_("Opening the newest trace, %s"), newest);
        setting_append(&analyzer->paths, newest);
    }
    if (analyzer_open(analyzer, (const char *const *)analyzer->paths, true, error))
        return true;
    analyzer->should_quit = !analyzer->is_interactive; /* No later command could succeed. */
    return false;
}

SpecContext analyzer_spec_context(Analyzer *analyzer)
{
    if (analyzer->rules.length == 0) {
        HostList hosts = experiments_hosts(analyzer->experiments);
        metric_qualifier_rules(analyzer->has_loaded ? &hosts : NULL, &analyzer->rules);
        g_free((void *)hosts.at);
    }
    unsigned recorded = analyzer->has_loaded ? experiments_recorded(analyzer->experiments) : ~0U;
    if (analyzer->settings.backends &&
        !g_strv_contains((const char *const *)analyzer->settings.backends, "sampling"))
        recorded &= ~(unsigned)(RECORDED_ENERGY | RECORDED_FREQUENCY | RECORDED_CPU_ENERGY);
    return (SpecContext){
        .catalog = analyzer->settings.catalog, .rules = &analyzer->rules, .recorded = recorded};
}

void analyzer_confirm(const Analyzer *analyzer, const char *format, ...)
{
    if (analyzer->mode != RUN_NORMALLY || analyzer->is_quiet)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    say("%s", message);
}

Report *analyzer_new_report(const Analyzer *analyzer, const char *name, bool is_filtered)
{
    const Experiments *experiments = analyzer->experiments;
    Report *report = report_new(name);
    g_autofree const char **names = g_new(const char *, experiments->list.length + 1);
    for (size_t i = 0; i < experiments->list.length; i++)
        names[i] = experiments->list.at[i]->name;
    report->experiments = report_keep_list(report, names, experiments->list.length);
    report->is_incomplete = experiments_are_incomplete(experiments);
    if (is_filtered)
        report->selection = report_take(report, settings_selection(&analyzer->settings));
    return report;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool lies_in_trace(const Analyzer *analyzer, const char *path)
{
    g_autofree char *target = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(target ? target : path);
    g_autofree char *above =
        g_str_has_suffix(folder, "/index") ? g_path_get_dirname(folder) : g_strdup(folder);
    FOR_EACH (experiment, analyzer->experiments->list) {
        if (is_same_file((*experiment)->path, path))
            return true;
        FOR_EACH (host, (*experiment)->hosts)
            FOR_EACH (recording, host->source.recordings)
                for (guint i = 0; folder_is_trace(above) && i < recording->folders->len; i++)
                    if (is_same_file(recording->folders->pdata[i], above))
                        return true;
    }
    return !analyzer->has_loaded && folder_is_trace(above) && g_file_test(path, G_FILE_TEST_EXISTS);
}

Output *analyzer_open_file(const Analyzer *analyzer, const char *path, OutputMode mode,
                           GError **error)
{
    if (*path != '-' && lies_in_trace(analyzer, path)) {
        g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("cannot write %s: it is inside a trace"),
                    path);
        return NULL;
    }
    return output_open(path, mode, error);
}

Output *analyzer_begin_output(Analyzer *analyzer, GError **error)
{
    if (!analyzer->output)
        analyzer->output =
            analyzer_open_file(analyzer, analyzer->output_path ? analyzer->output_path : "-",
                               analyzer->output_mode, error);
    return analyzer->output;
}

bool analyzer_end_output(Analyzer *analyzer, bool is_done, GError **error)
{
    if (is_done && analyzer->output_path && !output_is_file(analyzer->output)) {
        fflush(output_stream(analyzer->output));
        if (output_check(analyzer->output, error))
            return true;
        is_done = false;
    }
    g_autoptr(Output) output = g_steal_pointer(&analyzer->output);
    if (!is_done || !output_commit(output, error))
        return false;
    analyzer->output_mode = OUTPUT_APPEND;
    return true;
}

static bool find_terminal(const Analyzer *analyzer, struct winsize *size)
{
    return !analyzer->output_path && ioctl(STDOUT_FILENO, TIOCGWINSZ, size) == 0;
}

PrintStyle analyzer_print_style(const Analyzer *analyzer)
{
    struct winsize size = {0};
    bool is_terminal = find_terminal(analyzer, &size);
    const char *no_colour = g_getenv("NO_COLOR");
    return (PrintStyle){
        analyzer->settings.mode, analyzer->settings.delimiter, is_terminal ? size.ws_col : 0,
        is_terminal && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
        is_terminal};
}

static bool needs_pager(const Analyzer *analyzer, const GString *text)
{
    struct winsize size = {0};
    const char *pager = g_getenv("PAGER");
    if (!pager || !*pager || !find_terminal(analyzer, &size) || size.ws_row == 0)
        return false;
    size_t lines = 0;
    for (const char *at = text->str; lines < size.ws_row && (at = strchr(at, '\n')); at++)
        lines++;
    return lines >= size.ws_row;
}

static bool page(GString *text, GError **error)
{
    g_setenv("LESS", "FRX", FALSE); /* Else less would show the colours' codes. */
    g_autoptr(Output) pager = output_open_pager(g_getenv("PAGER"), error);
    if (pager && output_drain(pager, text, NULL))
        output_commit(pager, NULL); /* Leaving a pager early is no error. */
    return pager != NULL;
}

bool analyzer_print(Analyzer *analyzer, const Report *report, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    PrintStyle style = analyzer_print_style(analyzer);
    report_print(report, &style, text);
    if (needs_pager(analyzer, text))
        return page(text, error);
    if (style.mode == PRINT_TEXT && analyzer->has_printed && !analyzer->is_interactive &&
        report->experiments && !report->is_one_line)
        g_string_prepend_c(text, '\n');
    analyzer->has_printed = true;
    Output *output = analyzer_begin_output(analyzer, error);
    return output && analyzer_end_output(analyzer, output_drain(output, text, error), error);
}

void inquiry_init(Inquiry *inquiry, Analyzer *analyzer)
{
    const Settings *settings = &analyzer->settings;
    SpecContext context = analyzer_spec_context(analyzer);
    *inquiry = (Inquiry){.recorded = context.recorded, .filter = settings_filter(settings)};
    settings_columns(settings, &context, &inquiry->columns);
    settings_sort(settings, &context, &inquiry->columns, &inquiry->sort_keys);
    inquiry->request =
        (TableRequest){.question = {analyzer->experiments,
                                    settings_query(settings, inquiry->filter), VIEW_FUNCTIONS},
                       .columns = &inquiry->columns,
                       .sort_keys = &inquiry->sort_keys,
                       .limit = settings->limit,
                       .percent_limit = settings->percent_limit};
    if (settings->compare != COMPARE_OFF && analyzer->experiments->list.length > 1)
        inquiry_compare(inquiry, settings->compare);
}

void inquiry_compare(Inquiry *inquiry, CompareMode mode)
{
    const Experiments *experiments = inquiry->request.question.experiments;
    inquiry->runs = g_renew(Run, inquiry->runs, experiments->list.length + 1);
    for (size_t i = 0; i < experiments->list.length; i++)
        inquiry->runs[i] = (Run){(int)i, NULL, experiments->list.at[i]->name};
    inquiry->request.question.runs = inquiry->runs;
    inquiry->request.question.run_count = experiments->list.length;
    inquiry->request.compare = mode;
}

void inquiry_derive(Inquiry *inquiry, Analyzer *analyzer, Derivation derivation)
{
    SpecContext context = analyzer_spec_context(analyzer);
    inquiry->columns.length = inquiry->sort_keys.length = 0;
    settings_derive(&analyzer->settings, &context, derivation, &inquiry->columns,
                    &inquiry->sort_keys);
    inquiry->request.question.view = VIEW_TREE;
    inquiry->request.question.query.shape = derivation == DERIVE_INDEX ? SHAPE_GROUPS : SHAPE_PATHS;
    inquiry->request.layout = derivation == DERIVE_INDEX ? LAYOUT_ROWS : LAYOUT_TREE;
}

void inquiry_clear(Inquiry *inquiry)
{
    metric_list_clear(&inquiry->columns);
    metric_list_clear(&inquiry->sort_keys);
    g_free(inquiry->filter);
    g_free(inquiry->runs);
}
