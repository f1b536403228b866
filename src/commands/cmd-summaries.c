/* cmd-summaries.c: the commands that sum a run up, and say what to do about it. */
#include "analysis/advice.h"
#include "analysis/imbalance.h"
#include "analysis/overview.h"
#include "commands/command.h"
#include "query/keys.h"

#include <locale.h>

/* Sentences in JSON and CSV are never translated. Holds the thread's locale until it is cleared. */
typedef struct {
    locale_t plain, earlier;
} PlainLocale;

static PlainLocale plain_locale_begin(const Analyzer *analyzer)
{
    PlainLocale locale = {
        settings_are_for_people(&analyzer->settings) ? NULL : newlocale(LC_ALL_MASK, "C", NULL)};
    locale.earlier = locale.plain ? uselocale(locale.plain) : NULL;
    return locale;
}

static void plain_locale_clear(PlainLocale *locale)
{
    if (locale->plain) {
        uselocale(locale->earlier);
        freelocale(locale->plain);
    }
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlainLocale, plain_locale_clear)

typedef bool (*Filler)(Report *report, const Analyzer *analyzer, const Inquiry *inquiry,
                       const Query *query, GError **error);

static unsigned recorded_of(const Analyzer *analyzer, const Inquiry *inquiry, const Query *query)
{
    return inquiry->recorded & (query->experiment == ALL_EXPERIMENTS
                                    ? ~0U
                                    : analyzer->experiments->list.at[query->experiment]->recorded);
}

static bool fill_overview(Report *report, const Analyzer *analyzer, const Inquiry *inquiry,
                          const Query *query, GError **error)
{
    return overview_fill(report, analyzer->experiments, query,
                         recorded_of(analyzer, inquiry, query), error);
}

static bool fill_advice(Report *report, const Analyzer *analyzer, const Inquiry *inquiry,
                        const Query *query, GError **error)
{
    g_auto(Findings) findings = {0};
    if (!advice_find(analyzer->experiments, query, recorded_of(analyzer, inquiry, query), &findings,
                     error))
        return false;
    findings_add_all(report, &findings, analyzer->settings.limit);
    return true;
}

static bool fill_imbalance(Report *report, const Analyzer *analyzer, const Inquiry *inquiry,
                           const Query *query, GError **error)
{
    const char *key = query->keys[0];
    const MetricColumn *column = inquiry->sort_keys.at;
    FOR_EACH (other, inquiry->columns)
        column = column->flavor == FLAVOR_STATIC ? other : column;
    if (column->flavor == FLAVOR_STATIC)
        return FAIL(error, _("'%s' is no number that a row has"), column->metric->name);
    Table *table = imbalance_add(report, analyzer->experiments, query, key, column, error);
    if (!table)
        return false;
    g_autofree char *title = metric_column_title(column);
    table->title =
        report_printf(report, _("Imbalance by %s of metric: %s"), key_public_name(key), title);
    table_limit(table, analyzer->settings.limit);
    return true;
}

/* These have no column per run, so under `compare` each run gets a report of its own. */
static bool print_per_run(Analyzer *analyzer, const Arguments *arguments, const Inquiry *inquiry,
                          Filler fill, GError **error)
{
    const Question *question = &inquiry->request.question;
    for (size_t run = 0; run < (question->runs ? question->run_count : 1); run++) {
        g_autoptr(Report) report = analyzer_new_report(analyzer, arguments->command->name, true);
        Query query = question->query;
        if (question->runs) {
            query.experiment = question->runs[run].experiment;
            report->experiments = report_keep_list(report, &question->runs[run].name, 1);
            report->is_incomplete =
                losses_have_damage(&analyzer->experiments->list.at[query.experiment]->losses);
            if (fill != fill_overview)
                report_add_line(report, TONE_TITLE, "#%zu: %s", run + 1, question->runs[run].name);
        }
        g_auto(PlainLocale) locale G_GNUC_UNUSED = plain_locale_begin(analyzer);
        if (!fill(report, analyzer, inquiry, &query, error) ||
            !analyzer_print(analyzer, report, error))
            return false;
    }
    return true;
}

COMMAND(cmd_summary)
{
    g_auto(Inquiry) inquiry = {0};
    inquiry_init(&inquiry, analyzer);
    return print_per_run(analyzer, arguments, &inquiry,
                         arguments->command->variant ? fill_advice : fill_overview, error);
}

COMMAND(cmd_imbalance)
{
    const char *word = arguments->count ? index_table_key(arguments->words[0]) : "process";
    /* Cards of different hosts are different members. */
    word = g_ascii_strcasecmp(word, "device") == 0 ? "host_device"
           : g_ascii_strcasecmp(word, "tile") == 0 ? "host_tile"
                                                   : word;
    g_auto(Inquiry) inquiry = {0};
    inquiry_init(&inquiry, analyzer);
    const char *key = inquiry.request.question.query.keys[0] =
        key_check_grouping(word, (const char *const *)analyzer->settings.definitions, error);
    if (key == function_key())
        return FAIL(error,
                    _("imbalance is across processes, hosts, threads or devices, not functions"));
    return key && print_per_run(analyzer, arguments, &inquiry, fill_imbalance, error);
}

const Command summary_commands[] = {
    {"overview", "", N_("Sum the run up on one screen"), cmd_summary,
     .traits = NEEDS_TRACE | IS_EVERYDAY | KEEPS_IF_ROOM, .keep = OVERVIEW_KEEP},
    {"advise", "", N_("Rank findings by the time and joules that fixing them would save"),
     cmd_summary, .traits = NEEDS_TRACE | IS_EVERYDAY, .keep = KEEP_ACTIVITY, .variant = true},
    {"imbalance", "[KEY]",
     N_("Show how unevenly the sort metric is spread over processes, or another key"),
     cmd_imbalance, 0, 1, NEEDS_TRACE | USES_METRICS, .completion = COMPLETE_KEY},
    {0},
};
