/* cmd-compare.c: the commands that compare runs and guard them. */
#include "analysis/budget.h"
#include "analysis/diff.h"
#include "base/diagnose.h"
#include "commands/command.h"

static const char *const compare_modes[] = {"off", "on", "delta", "ratio", NULL};

COMMAND(cmd_compare)
{
    if (arguments->count == 0)
        return show_setting(analyzer, arguments, compare_modes[analyzer->settings.compare], error);
    int mode = choice_parse(arguments->words[0], compare_modes, error);
    if (mode >= 0)
        analyzer->settings.compare = (CompareMode)mode;
    return mode >= 0;
}

COMMAND(cmd_heat)
{
    HeatScale scale;
    if (!quantity_parse(arguments->words[0], UNIT_PERCENT, &scale.least_percent, error) ||
        !quantity_parse(arguments->words[1], UNIT_PERCENT, &scale.most_percent, error))
        return false;
    if (scale.least_percent < 0 || scale.least_percent >= scale.most_percent)
        return FAIL(error, _("MIN must be at least 0, and less than MAX"));
    analyzer->settings.heat = scale;
    return true;
}

static bool choose_runs(Analyzer *analyzer, const Arguments *arguments, Inquiry *inquiry,
                        GError **error)
{
    size_t count = analyzer->experiments->list.length;
    if (arguments->count == 1 || count != (arguments->count ? 1 : 2))
        return FAIL(error, _("diff compares two experiments, or two filters of one, as in diff "
                             "'host==1' 'host==2'"));
    inquiry_compare(inquiry,
                    analyzer->settings.compare == COMPARE_RATIO ? COMPARE_RATIO : COMPARE_DELTA);
    for (size_t run = 0; run < arguments->count; run++) {
        if (!filter_check(analyzer, arguments->words[run], error))
            return false;
        inquiry->runs[run] = (Run){0, arguments->words[run], arguments->words[run]};
    }
    inquiry->request.question.run_count = 2;
    return true;
}

/* Each column stands twice, so of the default ones people see only the few that fit a screen. */
static void thin_out(Table *table)
{
    static const char *const shown[] = {"a.hosttime",   "a.devtime", "a.energy",
                                        "i.wallenergy", "name",      NULL};
    FOR_EACH (column, table->columns)
        if (!g_strv_contains(shown, column->key))
            column->heading = NULL;
}

COMMAND(cmd_diff)
{
    const Settings *settings = &analyzer->settings;
    bool has_default_columns =
        !settings->metrics && !settings->default_metrics && !settings->call_metrics;
    g_auto(Inquiry) inquiry = {0};
    inquiry_init(&inquiry, analyzer);
    inquiry_derive(&inquiry, analyzer, DERIVE_TREE);
    inquiry.request.heat = &settings->heat;
    if (has_default_columns) {
        metric_list_offer(&inquiry.columns, "wall", FLAVOR_INCLUSIVE, inquiry.recorded);
        metric_list_offer(&inquiry.columns, "wallenergy", FLAVOR_INCLUSIVE, inquiry.recorded);
    }
    g_autoptr(Report) report = analyzer_new_report(analyzer, "diff", true);
    if (!choose_runs(analyzer, arguments, &inquiry, error) ||
        !diff_add_verdict(report, &inquiry.request.question, inquiry.recorded, error))
        return false;
    Table *table = add_sorted_table(report, &inquiry, _("Call tree"), error);
    if (table && has_default_columns)
        thin_out(table);
    return table && analyzer_print(analyzer, report, error);
}

static bool print_checks(Analyzer *analyzer, const Budget *budget, const Checks *checks,
                         GError **error)
{
    bool is_json = analyzer->settings.mode == PRINT_JSON;
    size_t per_report = is_json ? 1 : checks->length;
    for (size_t first = 0; first < checks->length; first += per_report) {
        g_autoptr(Report) report = analyzer_new_report(analyzer, "budget", true);
        report->is_one_line = true;
        budget_add_checks(report, budget, checks->at + first, per_report, is_json);
        if (!analyzer_print(analyzer, report, error))
            return false;
    }
    return true;
}

COMMAND(cmd_budget)
{
    const SpecContext context = analyzer_spec_context(analyzer);
    g_auto(MetricList) columns = {0};
    g_auto(Budget) budget = {0};
    if (!metric_list_parse(arguments->words[0], &context, &columns, error))
        return false;
    budget.column = columns.at[0];
    FOR_EACH (column, columns)
        if (column->flavor != FLAVOR_STATIC && column->metric != budget.column.metric)
            return FAIL(error, _("a budget is on one metric; give each a budget of its own"));
    if (!budget_parse(arguments->words + 1, &budget, error))
        return false;
    g_auto(Inquiry) inquiry = {0};
    inquiry_init(&inquiry, analyzer);
    inquiry_compare(&inquiry, COMPARE_ON);
    g_autoptr(Report) texts = report_new("budget");
    Checks checks = {0};
    bool is_checked = budget_check(&budget, &inquiry.request.question, texts, &checks, error);
    FOR_EACH (check, checks)
        analyzer->is_over_budget |= !check->passes;
    is_checked = is_checked && print_checks(analyzer, &budget, &checks, error);
    vector_free(checks);
    return is_checked;
}

const Command compare_commands[] = {
    {"diff", "[EXPR EXPR]",
     N_("Say whether a change helped: the verdict, then the call tree of changes"), cmd_diff, 0, 2,
     NEEDS_TRACE | IS_EVERYDAY, KEEP_SPANS,
     .details = N_("It compares two experiments, the baseline first. With one, it compares the "
                   "records of two filters: diff 'host==1' 'host==2'.")},
    {"compare", "[on | delta | ratio | off]", N_("Show experiments side by side instead of summed"),
     cmd_compare, 0, 1, IS_SETTING | IN_RC, .choices = compare_modes},
    {"heat", "MIN MAX", N_("Set the changes, in percent, at which heat begins and is greatest"),
     cmd_heat, 2, 2, IS_SETTING | IN_RC},
    {"budget", "METRIC [REGEX] max VALUE [over FLOOR]",
     N_("Check a limit; a failure makes the exit status 3"), cmd_budget, 3, 6, NEEDS_TRACE,
     .completion = COMPLETE_METRICS,
     .details = N_("It checks <Total>, or each function whose whole name matches, in the last "
                   "experiment: budget e.energy dgemm max 900J. "
                   "A VALUE with a sign limits the change from the first experiment, and a change "
                   "below FLOOR passes: "
                   "budget i.wall app:solve max +5% over 10ms. An incomplete trace fails.")},
    {0},
};
