/* cmd-pictures.c: the files that are made to be looked at, or to be read by other tools. */
#include "base/diagnose.h"
#include "commands/command.h"
#include "report/export.h"
#include "report/flame-graph.h"

#include <unistd.h>

static bool commit_file(const Analyzer *analyzer, Output *output, const char *path, GError **error)
{
    bool is_file = output_is_file(output);
    if (!output_commit(output, error))
        return false;
    if (is_file)
        analyzer_confirm(analyzer, _("Wrote %s"), path);
    return true;
}

/* Returns the call tree under the sort metric. */
static Table *add_stacks(Analyzer *analyzer, Report *report, bool compares, GError **error)
{
    g_auto(Inquiry) inquiry = {0};
    g_auto(MetricList) metrics = {0};
    inquiry_init(&inquiry, analyzer);
    inquiry_derive(&inquiry, analyzer, DERIVE_TREE);
    if (compares && analyzer->experiments->list.length > 1)
        inquiry_compare(&inquiry, COMPARE_ON);
    if (!recorded_check(inquiry.recorded, RECORDED_NESTING, report->name, error) ||
        !flame_metric_add(&metrics, inquiry.sort_keys.at, error))
        return NULL;
    Table *table = flame_table_add(report, &inquiry.request, &metrics, error);
    if (table && table->rows.length == 1 && report->selection)
        say_warning(_("nothing matches: %s"), report->selection);
    return table;
}

COMMAND(cmd_flamegraph)
{
    const char *path = arguments->words[0];
    g_autoptr(Report) report = analyzer_new_report(analyzer, "flamegraph", true);
    g_autoptr(Output) output = analyzer_open_file(analyzer, path, OUTPUT_REPLACE, error);
    const Table *table = output ? add_stacks(analyzer, report, true, error) : NULL;
    if (!table)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    flame_graph_document(text, table, &analyzer->settings.heat);
    return output_drain(output, text, error) && commit_file(analyzer, output, path, error);
}

enum { EXPORT_PERFETTO, EXPORT_SPANS, EXPORT_FOLDED };
static const char *const export_formats[] = {"perfetto", "spans", "folded", NULL};

static bool write_export(Analyzer *analyzer, int format, Output *output, GError **error)
{
    if (format == EXPORT_FOLDED) {
        g_autoptr(Report) report = analyzer_new_report(analyzer, "export folded", true);
        const Table *table = add_stacks(analyzer, report, false, error);
        return table && export_folded(table, output, error);
    }
    g_autofree char *filter = settings_filter(&analyzer->settings);
    Query query = settings_query(&analyzer->settings, filter);
    return format == EXPORT_SPANS ? export_spans(analyzer->experiments, &query, output, error)
                                  : export_perfetto(analyzer->experiments, &query, output, error);
}

COMMAND(cmd_export)
{
    const char *path = arguments->words[1];
    int format = choice_parse(arguments->words[0], export_formats, error);
    if (format < 0)
        return false;
    g_autoptr(Output) output = analyzer_open_file(analyzer, path, OUTPUT_REPLACE, error);
    if (output && format == EXPORT_PERFETTO && isatty(fileno(output_stream(output))))
        return FAIL(error, _("Perfetto's format is binary; name a file, such as run.pftrace"));
    return output && write_export(analyzer, format, output, error) &&
           commit_file(analyzer, output, path, error);
}

#define PICTURE (NEEDS_TRACE | USES_METRICS | TAKES_REST)

const Command picture_commands[] = {
    {"flamegraph", "FILE.svg", N_("Draw the call tree, as wide as the sort metric"), cmd_flamegraph,
     1, 1, PICTURE, .completion = COMPLETE_PATH,
     .details = N_("After 'sort e.energy' it shows joules. With two experiments it is coloured by "
                   "the change.")},
    {"export", "perfetto|spans|folded FILE",
     N_("Write a timeline for Perfetto, a CSV row per call, or folded stacks"), cmd_export, 2, 2,
     PICTURE, KEEP_SPANS, COMPLETE_PATH, export_formats,
     .details = N_("All follow the filter and the time range. Folded stacks are of the sort "
                   "metric. The file '-' is standard output.")},
    {0},
};
