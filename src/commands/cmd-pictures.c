/* cmd-pictures.c: the files that are made to be looked at, or to be read by other tools. */
#include "analysis/advice.h"
#include "analysis/diff.h"
#include "analysis/overview.h"
#include "base/diagnose.h"
#include "commands/command.h"
#include "report/export.h"
#include "report/flame-graph.h"
#include "report/page.h"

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

/* Browsers crawl on longer tables; `limit` overrides it. */
enum { MOST_PAGE_ROWS = 5000, LARGEST_CHANGES = 8 };

/* A page, and what it borrows. */
typedef struct {
    Analyzer *analyzer;
    Page page;
    GPtrArray *reports;
} Draft;

static Report *add_report(Draft *draft)
{
    Report *report = analyzer_new_report(draft->analyzer, "report", true);
    g_ptr_array_add(draft->reports, report);
    return report;
}

/* Shares would double the width of a table that has each column once per run. */
static Table *add_page_table(Draft *draft, Inquiry *inquiry, GError **error)
{
    FOR_EACH (column, inquiry->columns)
        column->shows_share &= !inquiry->runs || !column->shows_value;
    return metric_table_add(add_report(draft), "rows", &inquiry->request, error);
}

/* Several experiments are always compared. */
static void begin_inquiry(Inquiry *inquiry, Analyzer *analyzer)
{
    inquiry_init(inquiry, analyzer);
    if (analyzer->experiments->list.length > 1) {
        CompareMode mode = analyzer->settings.compare;
        inquiry_compare(inquiry, mode == COMPARE_OFF ? COMPARE_DELTA : mode);
        inquiry->request.heat = &analyzer->settings.heat;
    }
    if (inquiry->request.limit == 0)
        inquiry->request.limit = MOST_PAGE_ROWS;
}

static void drop_last_paragraph(Report *report)
{
    for (size_t i = report->blocks.length; i-- > 0;) {
        const Block block = report->blocks.at[i];
        if (block.kind != BLOCK_LINE)
            continue;
        vector_remove(report->blocks, i);
        if (!*block.value.text)
            return;
    }
}

static bool add_experiment(Draft *draft, const Inquiry *inquiry, size_t index, GError **error)
{
    Experiments *experiments = draft->analyzer->experiments;
    const Experiment *experiment = experiments->list.at[index];
    unsigned recorded = inquiry->recorded & experiment->recorded;
    Query query = inquiry->request.question.query;
    query.experiment = (int)index;
    Report *overview = add_report(draft);
    overview->experiments = report_keep_list(overview, (const char *[]){experiment->name}, 1);
    overview->is_incomplete = losses_have_damage(&experiment->losses);
    g_ptr_array_add(draft->page.overviews, overview);
    if (!overview_fill(overview, experiments, &query, recorded, error))
        return false;
    drop_last_paragraph(overview); /* It has the advice in short, and commands to try. */
    if (!(recorded & RECORDED_TIMES))
        return true;

    if (index + 1 == experiments->list.length) {
        Report *advice = add_report(draft);
        advice->experiments = overview->experiments;
        draft->page.advice = advice;
        if (!advice_fill(advice, experiments, &query, recorded, error))
            return false;
    }
    if (!(recorded & RECORDED_SPANS))
        return true;
    g_autoptr(Timeline) timeline = timeline_new(experiments, &query, error);
    if (!timeline)
        return false;
    if (!timeline_is_empty(timeline))
        g_ptr_array_add(draft->page.timelines, g_steal_pointer(&timeline));
    return true;
}

/* The verdict is on the first and the last run. */
static bool add_comparison(Draft *draft, const Inquiry *inquiry, GError **error)
{
    Report *report = add_report(draft);
    TableRequest request = inquiry->request;
    const Run ends[] = {inquiry->runs[0], inquiry->runs[request.question.run_count - 1]};
    MetricColumn columns[] = {inquiry->sort_keys.at[0],
                              {base_metric_named("name"), .shows_value = true}};
    columns[0].shows_value = true;
    columns[0].shows_share = false;
    const MetricList shown = {columns, columns[0].flavor == FLAVOR_STATIC ? 1 : 2};
    request.question.runs = ends;
    request.question.run_count = G_N_ELEMENTS(ends);
    request.columns = &shown;
    request.compare = COMPARE_DELTA;
    request.limit = LARGEST_CHANGES;
    draft->page.comparison = report;
    if (!diff_add_verdict(report, &request.question, inquiry->recorded, error))
        return false;
    Table *table = metric_table_add(report, "rows", &request, error);
    if (table) {
        table->title = _("Largest changes");
        table->is_compact = true;
        table->hidden_count = 0;
    }
    return table != NULL;
}

static bool add_call_paths(Draft *draft, Inquiry *inquiry, GError **error)
{
    static const char *const offered[] = {"time",      "hosttime", "devtime", "energy",
                                          "dynenergy", "calls",    "bytes"};
    g_auto(MetricList) metrics = {0};
    inquiry_derive(inquiry, draft->analyzer, DERIVE_TREE);
    flame_metric_add(&metrics, inquiry->sort_keys.at, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(offered); i++)
        metric_list_offer(&metrics, offered[i], FLAVOR_ATTRIBUTED, inquiry->recorded);
    Page *page = &draft->page;
    page->flames = flame_table_add(add_report(draft), &inquiry->request, &metrics, error);
    if (page->flames)
        page->calltree = add_page_table(draft, inquiry, error);
    return page->calltree != NULL;
}

static bool fill_page(Draft *draft, GError **error)
{
    g_auto(Inquiry) inquiry = {0};
    begin_inquiry(&inquiry, draft->analyzer);
    draft->page.about = add_report(draft);
    for (size_t i = 0; i < draft->analyzer->experiments->list.length; i++)
        if (!add_experiment(draft, &inquiry, i, error))
            return false;
    draft->page.functions = add_page_table(draft, &inquiry, error);
    return draft->page.functions && (!inquiry.runs || add_comparison(draft, &inquiry, error)) &&
           (!(inquiry.recorded & RECORDED_NESTING) || add_call_paths(draft, &inquiry, error));
}

COMMAND(cmd_report)
{
    const char *path = arguments->words[0];
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    g_autoptr(GPtrArray) timelines = g_ptr_array_new_with_free_func((GDestroyNotify)timeline_free);
    g_autoptr(GPtrArray) overviews = g_ptr_array_new();
    Draft draft = {
        analyzer,
        {.overviews = overviews, .timelines = timelines, .heat = &analyzer->settings.heat},
        reports};
    g_autoptr(Output) output = analyzer_open_file(analyzer, path, OUTPUT_REPLACE, error);
    if (!output || !fill_page(&draft, error))
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    page_append(text, &draft.page);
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
    {"report", "FILE.html", N_("Write the whole picture as one web page, which opens offline"),
     cmd_report, 1, 1, PICTURE | IS_EVERYDAY, KEEP_SPANS | KEEP_ACTIVITY, COMPLETE_PATH,
     .details = N_("It follows the metrics, the filter and the time range. Several experiments are "
                   "compared.")},
    {"flamegraph", "FILE.svg", N_("Draw the call tree, as wide as the sort metric"), cmd_flamegraph,
     1, 1, PICTURE, .completion = COMPLETE_PATH,
     .details = N_("After 'sort e.energy' it shows joules. With two experiments it is coloured by "
                   "the change.")},
    {"export", "perfetto|spans|folded FILE",
     N_("Write a timeline for Perfetto, a CSV row per call, or folded stacks"), cmd_export, 2, 2,
     PICTURE | KEEPS_IF_ROOM, KEEP_SPANS, COMPLETE_PATH, export_formats,
     .details = N_("All follow the filter and the time range. Folded stacks are of the sort "
                   "metric. The file '-' is standard output.")},
    {0},
};
