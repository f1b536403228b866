#include "analysis/header.h"

/* Sums over hosts. */
typedef struct {
    uint64_t events, devices, by_babeltrace;
    int64_t end_ns;
    double program_ns, covered_ns, squares, residual_squares;
    HostFacts names; /* For its back ends. */
} Totals;

char *tracing_mode_text(unsigned mode)
{
    bool is_level_zero = mode & MODE_LEVEL_ZERO; /* The modes of other APIs do not show. */
    return g_strconcat(!is_level_zero        ? "default"
                       : mode & MODE_SETTERS ? "full"
                       : mode & MODE_WAITS   ? "default"
                                             : "minimal",
                       mode & MODE_PROFILING ? ", profiling" : "",
                       mode & MODE_SAMPLING ? ", sampling" : "", NULL);
}

static void add_up(const HostFacts *facts, Totals *totals)
{
    totals->events += facts->events;
    totals->devices += facts->devices.length;
    totals->by_babeltrace += facts->by_babeltrace;
    totals->end_ns = MAX(totals->end_ns, facts->end_ns);
    totals->squares += facts->fit_squares;
    totals->residual_squares += facts->residual_squares;
    totals->program_ns += (double)(facts->last_call_ns - facts->first_call_ns);
    totals->covered_ns += (double)facts->covered_ns;
    FOR_EACH (backend, facts->backends)
        facts_note_backend(&totals->names, *backend);
}

static int compare_places(const void *left, const void *right, void *data)
{
    const HostFacts *facts = data;
    const Place *a = left;
    const Place *b = right;
    int order = COMPARE(facts->devices.at[a->device].number, facts->devices.at[b->device].number);
    return order ? order : COMPARE(a->tile, b->tile);
}

static void add_baselines(Report *report, const Experiment *experiment)
{
    enum { MOST_SHOWN = 48 };
    Table *table = report_add_table(report, "baselines", _("Idle baselines"));
    table->is_compact = true;
    table_add_column(table, (Column){"host", _("Host"), UNIT_TEXT});
    table_add_column(table, (Column){"device", _("Device"), UNIT_COUNT});
    table_add_column(table, (Column){"tile", _("Tile"), UNIT_COUNT});
    table_add_column(table, (Column){"used", _("Used"), UNIT_NONE});
    table_add_column(table, (Column){"watts", _("Baseline"), UNIT_WATTS});
    FOR_EACH (host, experiment->hosts) {
        const HostFacts *facts = host_facts(host);
        g_autofree Place *places = g_new(Place, facts->places.length + 1);
        FOR_EACH (place, facts->places)
            places[place - facts->places.at] = *place;
        g_qsort_with_data(places, (int)facts->places.length, sizeof *places, compare_places,
                          (void *)facts);
        for (const Place *place = places; place < places + facts->places.length; place++) {
            if (place->baseline_watts == 0)
                continue;
            const Value values[] = {
                value_text(report_keep(report, facts->name)),
                value_integer(facts->devices.at[place->device].number),
                place->tile == WHOLE_CARD ? value_absent() : value_integer(place->tile),
                place_is_lane(facts, place) ? value_boolean(place->is_used) : value_absent(),
                value_real(place->baseline_watts)};
            memcpy(table_add_row(table, (Row){0}), values, sizeof values);
        }
    }
    table_limit(table, MOST_SHOWN);
}

static void add_losses(Report *report, const Losses *losses)
{
    Table *table = NULL;
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++) {
        if (losses->of[kind].count == 0)
            continue;
        if (!table) {
            table = report_add_table(report, "losses", NULL);
            table_add_column(table, (Column){"kind", NULL, UNIT_TEXT});
            table_add_column(table, (Column){"count", NULL, UNIT_COUNT});
            table_add_column(table, (Column){"damage", NULL, UNIT_NONE});
            table_add_column(table, (Column){"text", NULL, UNIT_TEXT});
        }
        const Value values[] = {
            value_text(loss_kind_name(kind)), value_integer((int64_t)losses->of[kind].count),
            value_boolean(loss_is_damage(kind)),
            value_text(report_take(report, loss_describe(kind, &losses->of[kind], false)))};
        memcpy(table_add_row(table, (Row){0}), values, sizeof values);
        g_autofree char *text = loss_describe(kind, &losses->of[kind], true);
        report_add_line(report, loss_is_damage(kind) ? TONE_BAD : TONE_PLAIN,
                        loss_is_damage(kind) ? _("Incomplete: %s.") : _("Note: %s."), text);
    }
}

static void add_count(Report *report, const char *key, const char *label, uint64_t count)
{
    report_add_field(report, key, label, value_integer((int64_t)count), UNIT_COUNT);
}

static void add_text(Report *report, const char *key, const char *label, char *text)
{
    report_add_field(report, key, label, value_text(text), UNIT_TEXT);
    g_free(text);
}

void header_fill(Report *report, const Experiment *experiment, const LoadOptions *options)
{
    static const char *const forms[] = {"raw", "interval", "aggreg"};
    Totals totals = {0};
    TraceForm form = FORM_RAW;
    FOR_EACH (host, experiment->hosts) {
        add_up(host_facts(host), &totals);
        form = MAX(form, host_facts(host)->form);
    }
    vector_push(totals.names.backends, NULL);
    g_autoptr(GDateTime) start =
        experiment->origin_ns ? g_date_time_new_from_unix_utc(experiment->origin_ns / NS_PER_SECOND)
                              : NULL;
    report->is_incomplete = losses_have_damage(&experiment->losses);
    add_text(report, "path", _("Experiment"), g_strdup(experiment->path));
    add_text(report, "form", _("Form"),
             g_strconcat(experiment->is_snapshot ? "snapshot of " : "", forms[form], NULL));
    if (!experiment->is_snapshot)
        add_text(report, "reader", _("Reader"),
                 g_strdup(totals.by_babeltrace == 0 ? "direct"
                          : totals.by_babeltrace == experiment->hosts.length
                              ? "babeltrace"
                              : "direct, babeltrace"));
    if (form == FORM_RAW)
        add_text(report, "mode", _("Tracing mode"), tracing_mode_text(experiment->mode));
    add_text(report, "backends", _("Back ends"),
             g_strjoinv(",", (char **)totals.names.backends.at));
    add_text(report, "start", _("Start"),
             start ? g_date_time_format(start, "%Y-%m-%dT%H:%M:%SZ") : NULL);
    report_add_field(report, "duration", _("Duration"),
                     start ? value_integer(totals.end_ns - experiment->origin_ns) : value_absent(),
                     UNIT_NANOSECONDS);
    add_count(report, "hosts", _("Hosts"), experiment->hosts.length);
    add_count(report, "processes", _("Processes"), experiment->process_count);
    add_count(report, "threads", _("Threads"), experiment->thread_count);
    add_count(report, "devices", _("Devices"), totals.devices);
    add_count(report, "events", _("Events read"), totals.events);
    add_count(report, "events_lost", _("Events lost"), experiment->losses.of[LOSS_EVENTS].count);
    add_count(report, "packets_lost", _("Packets lost"), experiment->losses.of[LOSS_PACKETS].count);
    add_count(report, "unfinished", _("Unfinished calls"),
              experiment->losses.of[LOSS_UNFINISHED].count);
    add_count(report, "untimed", _("Untimed operations"),
              experiment->losses.of[LOSS_UNTIMED].count);
    if (experiment->recorded & RECORDED_ENERGY) {
        if (!experiment->is_snapshot)
            add_text(report, "energy_model", _("Energy model"),
                     g_strdup(options->energy_model == ENERGY_FIT ? "fit" : "share"));
        report_add_field(report, "explained", _("Model explains"),
                         totals.squares > 0 ? value_real(100 * MAX(0, 1 - totals.residual_squares /
                                                                              totals.squares))
                                            : value_absent(),
                         UNIT_PERCENT);
        report_add_field(report, "coverage", _("Counters cover"),
                         value_real(100 * totals.covered_ns / totals.program_ns), UNIT_PERCENT);
    }
    add_losses(report, &experiment->losses);
    if (experiment->recorded & RECORDED_ENERGY)
        add_baselines(report, experiment);
    facts_clear(&totals.names);
}
