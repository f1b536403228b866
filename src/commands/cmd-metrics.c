/* cmd-metrics.c: the commands that choose columns and their order. */
#include "commands/command.h"

enum { OF_FUNCTIONS, OF_CALLS, OF_INDEX };

static void current_lists(Analyzer *analyzer, int variant, Inquiry *inquiry)
{
    inquiry_init(inquiry, analyzer);
    if (variant != OF_FUNCTIONS)
        inquiry_derive(inquiry, analyzer, variant == OF_CALLS ? DERIVE_TREE : DERIVE_INDEX);
}

static void add_current(Report *report, const Inquiry *inquiry)
{
    g_autofree char *columns = metric_list_spec(&inquiry->columns);
    g_autofree char *leading = metric_column_spec(inquiry->sort_keys.at);
    g_autofree char *keys = metric_list_spec(&inquiry->sort_keys);
    g_autofree char *title = metric_column_title(inquiry->sort_keys.at);
    report_add_field(report, "metrics", NULL, value_text(columns), UNIT_TEXT);
    report_add_field(report, "sort", NULL, value_text(leading), UNIT_TEXT);
    if (inquiry->sort_keys.length > 1)
        report_add_field(report, "sort_keys", NULL, value_text(keys), UNIT_TEXT);
    report_add_line(report, TONE_PLAIN, _("Current metrics: %s"), columns);
    report_add_line(report, TONE_PLAIN, _("Current Sort Metric: %s ( %s )"), title, keys);
}

/* With no argument the lists are a report; after a change they are a confirmation. */
static bool tell_current(Analyzer *analyzer, const Arguments *arguments, GError **error)
{
    g_auto(Inquiry) inquiry = {0};
    g_autoptr(Report) report = report_new(arguments->command->name);
    current_lists(analyzer, arguments->command->variant, &inquiry);
    add_current(report, &inquiry);
    if (arguments->count == 0)
        return analyzer_print(analyzer, report, error);
    FOR_EACH (block, report->blocks)
        if (block->kind == BLOCK_LINE && (arguments->command->completion == COMPLETE_METRICS) ==
                                             (block != &vector_last(report->blocks)))
            analyzer_confirm(analyzer, "%s", block->value.text);
    return true;
}

static bool is_default(const char *spec)
{
    g_autofree char *stripped = g_strstrip(g_strdup(spec));
    return g_ascii_strcasecmp(stripped, "default") == 0;
}

/* A default is kept whole, since the next trace may have what this one lacks. Its mistakes are
 * skipped when it is used, so an rc file only warns of them. */
static bool set_default(Analyzer *analyzer, bool is_sort, const char *spec, GError **error)
{
    g_auto(QualifierRules) rules = {0};
    g_auto(MetricList) list = {0};
    GError *mistake = NULL;
    metric_qualifier_rules(NULL, &rules);
    const SpecContext context = {analyzer->settings.catalog, &rules, ~0U, .is_lenient = true};
    if (is_default(spec))
        spec = NULL;
    else if (is_sort)
        sort_keys_parse(spec, &context, &(MetricList){0}, &list, &mistake);
    else
        metric_list_parse(spec, &context, &list, &mistake);
    if (!mistake || analyzer->mode == RUN_FROM_RC)
        setting_assign(
            is_sort ? &analyzer->settings.default_sort : &analyzer->settings.default_metrics, spec);
    if (mistake)
        g_propagate_error(error, mistake);
    return !mistake;
}

COMMAND(cmd_default)
{
    return set_default(analyzer, arguments->command->completion == COMPLETE_SORT,
                       arguments->words[0], error);
}

/* A sort that the user set stays as long as its first column does. */
static void drop_stale_sort(Analyzer *analyzer, const MetricList *columns, bool is_attributed,
                            char **sort)
{
    SpecContext context = analyzer_spec_context(analyzer);
    g_auto(MetricList) keys = {0};
    context.is_lenient = true;
    context.is_attributed = is_attributed;
    if (*sort)
        sort_keys_parse(*sort, &context, columns, &keys, NULL);
    g_autofree char *remaining = keys.length ? metric_list_spec(&keys) : NULL;
    setting_assign(sort, remaining);
}

COMMAND(cmd_metrics)
{
    Settings *settings = &analyzer->settings;
    bool is_of_calls = arguments->command->variant == OF_CALLS;
    if (arguments->count == 0)
        return tell_current(analyzer, arguments, error);
    if (analyzer->mode == RUN_FROM_RC && !is_of_calls)
        return set_default(analyzer, false, arguments->words[0], error);
    SpecContext context = analyzer_spec_context(analyzer);
    g_auto(MetricList) list = {0};
    context.is_attributed = is_of_calls;
    if (!is_default(arguments->words[0]) &&
        !metric_list_parse(arguments->words[0], &context, &list, error))
        return false;
    g_autofree char *spec = list.length ? metric_list_spec(&list) : NULL;
    setting_assign(is_of_calls ? &settings->call_metrics : &settings->metrics, spec);
    if (!is_of_calls) {
        list.length = 0;
        settings_columns(settings, &context, &list);
        drop_stale_sort(analyzer, &list, false, &settings->sort);
    }
    return tell_current(analyzer, arguments, error);
}

COMMAND(cmd_sort)
{
    bool is_of_calls = arguments->command->variant == OF_CALLS;
    char **setting = is_of_calls ? &analyzer->settings.call_sort : &analyzer->settings.sort;
    if (arguments->count == 0)
        return tell_current(analyzer, arguments, error);
    if (analyzer->mode == RUN_FROM_RC && !is_of_calls)
        return set_default(analyzer, true, arguments->words[0], error);
    SpecContext context = analyzer_spec_context(analyzer);
    g_auto(Inquiry) inquiry = {0};
    g_auto(MetricList) sortable = {0};
    g_auto(MetricList) keys = {0};
    current_lists(analyzer, arguments->command->variant, &inquiry);
    if (is_of_calls)
        settings_sortable(&inquiry.columns, &sortable);
    context.is_attributed = is_of_calls;
    /* Before the load it is not known which columns there will be. */
    context.is_lenient = analyzer->mode != RUN_NORMALLY;
    GError *mistake = NULL;
    if (!is_default(arguments->words[0]))
        sort_keys_parse(arguments->words[0], &context, is_of_calls ? &sortable : &inquiry.columns,
                        &keys, &mistake);
    if (mistake) {
        g_propagate_error(error, mistake);
        return false;
    }
    g_autofree char *spec = keys.length ? metric_list_spec(&keys) : NULL;
    setting_assign(setting, spec);
    return tell_current(analyzer, arguments, error);
}

static char *flavors_text(const Metric *metric, unsigned recorded)
{
    GString *text = g_string_new(NULL);
    for (unsigned flavor = FLAVOR_EXCLUSIVE; flavor <= FLAVOR_ATTRIBUTED; flavor <<= 1)
        if (metric->flavors & flavor && !(metric_needs(metric, flavor) & ~recorded))
            g_string_append_c(text, flavor_letter(flavor));
    return g_string_free(text, FALSE);
}

COMMAND(cmd_metric_list)
{
    g_auto(Inquiry) inquiry = {0};
    g_autoptr(Report) report = report_new(arguments->command->name);
    SpecContext context = analyzer_spec_context(analyzer);
    bool is_json = !settings_are_for_people(&analyzer->settings);
    current_lists(analyzer, arguments->command->variant, &inquiry);
    add_current(report, &inquiry);
    Table *table = report_add_table(report, "rows", _("Available metrics"));
    table_add_column(table, (Column){"name", _("Metric"), UNIT_TEXT, COLUMN_NAME});
    table_add_column(table, (Column){"flavors", _("Flavors"), UNIT_TEXT});
    table_add_column(table, (Column){"unit", _("Unit"), UNIT_TEXT});
    table_add_column(table, (Column){"help", _("Meaning"), UNIT_TEXT});
    table_add_column(table, (Column){"qualifiers", NULL, UNIT_TEXT});
    const char *qualifiers = report_take(report, qualifier_rules_describe(context.rules, !is_json));
    for (size_t i = 0; i < catalog_size(context.catalog); i++) {
        const Metric *metric = catalog_at(context.catalog, i);
        if (metric->needs & ~context.recorded)
            continue;
        Value *values = table_add_row(table, (Row){.name = metric->name});
        values[1] = value_text(report_take(report, flavors_text(metric, context.recorded)));
        values[2] = value_text(unit_symbol(metric->unit));
        values[3] = value_text(is_json ? metric->help : _(metric->help));
        values[4] = value_text(metric->flavors ? qualifiers : "");
    }
    report_add_blank_line(report);
    report_add_line(report, TONE_PLAIN, _("Qualifiers: %s"), qualifiers);
    return analyzer_print(analyzer, report, error);
}

COMMAND(cmd_metric_define)
{
    return catalog_define(analyzer->settings.catalog, arguments->words[0], arguments->words[1],
                          error);
}

#define SPEC_TRAITS (NEEDS_TRACE | IS_SETTING | IN_RC | TAKES_REST)

const Command metric_commands[] = {
    {"metrics", "[SPEC]", N_("Choose the columns of later reports, or show them"), cmd_metrics, 0,
     1, SPEC_TRAITS | IS_EVERYDAY, .completion = COMPLETE_METRICS,
     .details = N_("A spec is elements joined by ':', such as e.%energy:i.time:e+calls. An element "
                   "is flavors (e exclusive, "
                   "i inclusive), what to show (. or + the value, % the share, ! nothing) and a "
                   "metric, or any. A qualifier "
                   "narrows the element before it: e.energy:device=1. 'metrics default' goes back "
                   "to the default.")},
    {"sort", "[SPEC]", N_("Choose the order of rows, or show it"), cmd_sort, 0, 1,
     SPEC_TRAITS | IS_EVERYDAY, .completion = COMPLETE_SORT,
     .details = N_("Keys are columns, joined by ':'; later keys break ties. Numbers sort from the "
                   "largest; a - before a key "
                   "reverses it: sort e.energy:-name.")},
    {"metric_list", "", N_("List the metrics that the trace has, and their qualifiers"),
     cmd_metric_list, .traits = NEEDS_TRACE},
    {"metric_define", "NAME EXPR", N_("Add a metric that is computed from others"),
     cmd_metric_define, 2, 2, IS_SETTING | IN_RC | TAKES_REST,
     .details = N_("Operands are in seconds, joules and bytes, and take the flavor of the column "
                   "unless they have their own: "
                   "metric_define bandwidth bytes/devtime.")},
    {"cmetrics", "[SPEC]", N_("Choose the columns of call trees and panels, or show them"),
     cmd_metrics, 0, 1, SPEC_TRAITS, .completion = COMPLETE_METRICS, .variant = OF_CALLS,
     .details = N_("The flavor a is the value attributed to a path or a caller. 'cmetrics default' "
                   "follows metrics again.")},
    {"csort", "[SPEC]", N_("Choose the order of call trees and panels, or show it"), cmd_sort, 0, 1,
     SPEC_TRAITS, .completion = COMPLETE_SORT, .variant = OF_CALLS},
    {"cmetric_list", "", N_("List the metrics of call trees and panels"), cmd_metric_list,
     .traits = NEEDS_TRACE, .alias = "gmetric_list", .variant = OF_CALLS},
    {"indx_metric_list", "", N_("List the metrics of index tables"), cmd_metric_list,
     .traits = NEEDS_TRACE, .variant = OF_INDEX},
    {"dmetrics", "SPEC", N_("Set the default columns; what a trace lacks is skipped"), cmd_default,
     1, 1, IS_SETTING | IN_RC | TAKES_REST, .completion = COMPLETE_METRICS},
    {"dsort", "SPEC", N_("Set the default order; what a trace lacks is skipped"), cmd_default, 1, 1,
     IS_SETTING | IN_RC | TAKES_REST, .completion = COMPLETE_SORT},
    {0},
};
