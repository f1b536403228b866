/* cmd-records.c: the commands that show a trace as iprof and babeltrace2 do, and how it ended. */
#include "analysis/tally.h"
#include "analysis/unfinished.h"
#include "base/cancel.h"
#include "base/diagnose.h"
#include "commands/command.h"
#include "report/events.h"

COMMAND(cmd_tally)
{
    const Settings *settings = &analyzer->settings;
    g_autofree char *filter = settings_filter(settings);
    g_autoptr(Report) report = analyzer_new_report(analyzer, "tally", true);
    const TallyRequest request = {settings_query(settings, filter),
                                  (const char *const *)settings->levels, settings->limit};
    return tally_fill(report, analyzer->experiments, &request, error) &&
           analyzer_print(analyzer, report, error);
}

COMMAND(cmd_unfinished)
{
    const Settings *settings = &analyzer->settings;
    g_autofree char *filter = settings_filter(settings);
    const Query query = settings_query(settings, filter);
    g_autoptr(Report) report = analyzer_new_report(analyzer, "unfinished", true);
    return unfinished_fill(report, analyzer->experiments, &query, settings->limit, error) &&
           analyzer_print(analyzer, report, error);
}

static bool list_open_traces(const Analyzer *analyzer, EventListing *listing, GError **error)
{
    FOR_EACH (open, analyzer->experiments->list) {
        const Experiment *experiment = *open;
        if (experiment->is_snapshot)
            return FAIL(error, _("%s is a snapshot, which holds no events; open the trace itself"),
                        experiment->name);
        FOR_EACH (host, experiment->hosts)
            if (!events_list(listing, &host->source, experiment->origin_ns, error))
                return false;
    }
    return true;
}

/* Loading first would keep the first line waiting until the whole trace is read. */
static bool list_unopened_trace(const Analyzer *analyzer, EventListing *listing, GError **error)
{
    g_auto(TraceHosts) hosts = {0};
    if (!trace_find(analyzer->paths[0], analyzer->experiments->options.jobs, &hosts, error))
        return false;
    int64_t origin_ns = events_find_origin(&hosts, listing->reader);
    FOR_EACH (host, hosts)
        if (!cancel_check(error) || !events_list(listing, host, origin_ns, error))
            return false;
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++) {
        if (listing->losses.of[kind].count > 0) {
            g_autofree char *text = loss_describe(kind, &listing->losses.of[kind], true);
            say_warning("%s: %s", analyzer->paths[0], text);
        }
    }
    return listing->lines > 0 || listing->losses.of[LOSS_HOST].count == 0 ||
           FAIL(error, _("%s cannot be read"), analyzer->paths[0]);
}

static bool may_skip_loading(const Analyzer *analyzer)
{
    return !analyzer->has_loaded && analyzer->paths && g_strv_length(analyzer->paths) == 1 &&
           g_file_test(analyzer->paths[0], G_FILE_TEST_IS_DIR);
}

COMMAND(cmd_events)
{
    const Settings *settings = &analyzer->settings;
    g_autoptr(GRegex) names =
        arguments->count ? g_regex_new(arguments->words[0], 0, 0, error) : NULL;
    if (arguments->count && !names)
        return false;
    if (settings->range.frame)
        return FAIL(error, _("events takes a timerange of times, not of a frame"));
    bool skips_loading = may_skip_loading(analyzer);
    if (!skips_loading && !analyzer_load(analyzer, error))
        return false;
    g_autofree char *filter = settings_filter(settings);
    if (filter || settings->backends)
        say_warning(_("filters do not apply to events; select them by a regular expression"));
    EventListing listing = {.names = names,
                            .mode = settings->mode,
                            .delimiter = settings->delimiter,
                            .reader = analyzer->experiments->options.reader,
                            .most_lines = settings->limit ? settings->limit : UINT64_MAX,
                            .from_ns = settings->range.is_set ? settings->range.from_ns : INT64_MIN,
                            .to_ns = settings->range.is_set ? settings->range.to_ns : INT64_MAX,
                            .output = analyzer_begin_output(analyzer, error)};
    if (!listing.output)
        return false;
    bool is_done =
        events_begin(&listing, error) &&
        (skips_loading ? list_unopened_trace : list_open_traces)(analyzer, &listing, error) &&
        events_end(&listing, error);
    losses_clear(&listing.losses);
    analyzer->has_printed = true;
    return analyzer_end_output(analyzer, is_done, error);
}

const Command record_commands[] = {
    {"tally", "", N_("Print iprof's summary of calls, device operations and memory traffic"),
     cmd_tally, .traits = NEEDS_TRACE,
     .details =
         N_("As in iprof, failed calls have no part in the times, and those that never returned "
            "are left out. There is a table for each level of back end; see backends.")},
    {"unfinished", "", N_("Show where each thread was when the trace ended"), cmd_unfinished,
     .traits = NEEDS_TRACE,
     .details = N_("Like stacks are merged, and the odd one comes first. It also lists the device "
                   "operations that never gave a result.")},
    {"events", "[REGEX]", N_("List the raw events, or those whose names match"), cmd_events, 0, 1,
     TAKES_REST,
     .details = N_("Hosts come in turn, each in order of time. It obeys limit, timerange and "
                   "printmode, but no filter.")},
    {0},
};
