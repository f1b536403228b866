/* cmd-counters.c: the commands that list sampled counters and show them over time. */
#include "analysis/series-report.h"
#include "commands/command.h"

static void add_listing_table(Report *report, const CounterListings *listings, bool for_people)
{
    Table *table = report_add_table(report, "rows", NULL);
    table_add_column(table, (Column){"name", _("Name"), UNIT_TEXT, COLUMN_NAME});
    table_add_column(table, (Column){"unit", _("Unit"), UNIT_TEXT});
    table_add_column(table, (Column){"help", _("Meaning"), UNIT_TEXT});
    table_add_column(table, (Column){"qualifiers", _("Qualifiers"), UNIT_TEXT});
    FOR_EACH (listing, *listings) {
        Value *values = table_add_row(table, (Row){.name = listing->name});
        values[1] = value_text(unit_symbol(listing->unit));
        values[2] = value_text(for_people ? _(listing->help) : listing->help);
        values[3] =
            value_text(report_take(report, qualifier_rules_describe(&listing->rules, for_people)));
    }
}

COMMAND(cmd_counters)
{
    g_autoptr(Report) report = analyzer_new_report(analyzer, "counters", false);
    HostList hosts = experiments_hosts(analyzer->experiments);
    CounterListings listings = {0};
    counter_list(hosts, &listings);
    if (analyzer->settings.mode == PRINT_TEXT) {
        g_autoptr(GString) text = g_string_new(NULL);
        counter_listings_append_text(text, &listings);
        g_auto(GStrv) lines = g_strsplit(g_strchomp(text->str), "\n", -1);
        for (char **line = lines; *line; line++)
            report_add_line(report, TONE_PLAIN, "%s", *line);
    } else {
        add_listing_table(report, &listings, settings_are_for_people(&analyzer->settings));
    }
    if (listings.length == 0)
        report_add_line(report, TONE_PLAIN, "%s",
                        _("The trace has no counters; record them with iprof -s --no-analysis."));
    counter_listings_clear(&listings);
    g_free((void *)hosts.at);
    return analyzer_print(analyzer, report, error);
}

static bool is_selected(const Tree *kept, const Series *series, bool by_device)
{
    FOR_EACH_CHILD (host, kept, 0)
        FOR_EACH_CHILD (device, kept, host)
            if (g_str_equal(tree_label_of(kept, host)->text, series->host) &&
                (!by_device || tree_label_of(kept, device)->number == series->device))
                return true;
    return false;
}

/* Counters belong to hosts and devices, so those two selections apply to them. */
static bool keep_selected(const Analyzer *analyzer, SeriesList *list, GError **error)
{
    const char *devices = analyzer->settings.selects[SELECT_DEVICE].filter;
    g_autofree char *filter = filter_and(analyzer->settings.selects[SELECT_HOST].filter, devices);
    if (!filter)
        return true;
    const Query query = {ALL_EXPERIMENTS, {"host", "device"}, .filter = filter};
    g_autoptr(Tree) kept = query_run(analyzer->experiments, &query, error);
    if (!kept)
        return false;
    size_t count = 0;
    FOR_EACH (series, *list) {
        if (is_selected(kept, series, devices != NULL))
            list->at[count++] = *series;
        else
            vector_free(series->points);
    }
    list->length = count;
    return count > 0 || FAIL(error, _("the selected hosts and devices have no such counter"));
}

COMMAND(cmd_series)
{
    HostList hosts = experiments_hosts(analyzer->experiments);
    CounterSpec spec;
    double step_ns = 0;
    bool is_parsed = counter_spec_parse(arguments->words[0], hosts, &spec, error);
    g_free((void *)hosts.at);
    if (!is_parsed || (arguments->count == 2 &&
                       !quantity_parse(arguments->words[1], UNIT_NANOSECONDS, &step_ns, error)))
        return false;
    if (arguments->count == 2 && step_ns < 1000)
        return FAIL(error, _("the step must be at least 1us"));
    Query query = settings_query(&analyzer->settings, NULL);
    g_auto(SeriesList) list = {0};
    if (!series_collect(analyzer->experiments, &query, &spec, round_bounded(step_ns), &list,
                        error) ||
        !keep_selected(analyzer, &list, error))
        return false;
    g_autoptr(Report) report = analyzer_new_report(analyzer, "series", false);
    PrintStyle style = analyzer_print_style(analyzer);
    Settings applied = {.range_text = analyzer->settings.range_text};
    applied.selects[SELECT_HOST] = analyzer->settings.selects[SELECT_HOST];
    applied.selects[SELECT_DEVICE] = analyzer->settings.selects[SELECT_DEVICE];
    char *selection = settings_selection(&applied);
    report->selection = selection ? report_take(report, selection) : NULL;
    if (style.mode == PRINT_JSON)
        series_add_json(report, &list);
    else if (style.mode == PRINT_TEXT && style.is_terminal)
        series_add_charts(report, &list, style.width ? style.width : 80);
    else
        table_limit(series_add_table(report, &list), analyzer->settings.limit);
    return analyzer_print(analyzer, report, error);
}

const Command counter_commands[] = {
    {"series", "COUNTER[:QUALIFIERS] [STEP]",
     N_("Show a counter over time, as a chart on a terminal"), cmd_series, 1, 2,
     NEEDS_TRACE | IS_EVERYDAY, KEEP_SAMPLES, COMPLETE_COUNTER,
     .details = N_("For example: series power:device=0 100ms. It follows timerange, host_select "
                   "and device_select. A card's "
                   "series includes those of its tiles.")},
    {"counters", "", N_("List the sampled counters and their qualifiers"), cmd_counters,
     .traits = NEEDS_TRACE},
    {0},
};
