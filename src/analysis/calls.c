#include "analysis/calls.h"

#include "analysis/aligned.h"

enum { MOST_BINS = 12, SLOWEST_COUNT = 5 };

typedef struct {
    int64_t duration_ns, start_ns, pid, tid;
    const char *host;
} SlowCall;

typedef struct {
    Report *report;
    VECTOR(SlowCall) calls; /* The slowest first. */
    Measures all;
} Slowest;

static void add_histogram(Report *report, const Measures *measures)
{
    const Histogram *histogram = measures->durations;
    if (!histogram)
        return;
    Table *table = report_add_table(report, "histogram", _("Durations"));
    table->is_compact = true;
    table_add_column(table, (Column){"from", _("From"), UNIT_NANOSECONDS});
    table_add_column(table, (Column){"to", _("To"), UNIT_NANOSECONDS});
    table_add_column(table, (Column){"calls", _("Calls"), UNIT_COUNT});
    table_add_column(table, (Column){NULL, "", UNIT_NONE, COLUMN_BAR});
    /* Bins of equally many buckets are of about equal width on a logarithmic scale. */
    uint32_t width = (histogram->length + MOST_BINS - 1) / MOST_BINS;
    uint64_t fullest = 1;
    for (uint32_t first = 0; first < histogram->length; first += width) {
        uint32_t end = MIN(first + width, histogram->length);
        uint64_t count = 0;
        for (uint32_t i = first; i < end; i++)
            count += histogram->counts[i];
        fullest = MAX(fullest, count);
        Value *values = table_add_row(table, (Row){0});
        values[0] = value_integer((int64_t)MAX(histogram_bucket_start(histogram->first + first),
                                               ~measures->of[LEAST_NS_INVERTED]));
        values[1] = value_integer((int64_t)MIN(histogram_bucket_start(histogram->first + end) - 1,
                                               measures->of[MOST_NS]));
        values[2] = value_integer((int64_t)count);
    }
    for (size_t row = 0; row < table->rows.length; row++)
        *table_value(table, row, 3, 0) =
            value_real(value_number(*table_value(table, row, 2, 0)) / (double)fullest);
}

static bool note_call(void *data, const Record *record, GError **error G_GNUC_UNUSED)
{
    Slowest *slowest = data;
    const Span *span = record->span;
    int64_t duration_ns =
        record->is_frame ? span->call_end_ns - span->call_start_ns : span->end_ns - span->start_ns;
    if (!record->begins_here || !(span->counts & COUNTS_DURATION))
        return true;
    measures_count(&slowest->all, COUNTS_DURATION, duration_ns, 0, true);
    if (slowest->calls.length == SLOWEST_COUNT &&
        duration_ns <= vector_last(slowest->calls).duration_ns)
        return true;
    const HostFacts *facts = host_facts(record->host);
    const Thread *thread = &facts->threads.at[record->cell->thread];
    SlowCall *slot = slowest->calls.length < SLOWEST_COUNT ? vector_append(slowest->calls)
                                                           : &vector_last(slowest->calls);
    for (; slot > slowest->calls.at && slot[-1].duration_ns < duration_ns; slot--)
        *slot = slot[-1];
    *slot = (SlowCall){duration_ns, record->start_ns, facts->processes.at[thread->process].pid,
                       thread->tid, record->host->source.name};
    return true;
}

static void add_slowest(const Slowest *slowest)
{
    Table *table = report_add_table(slowest->report, "slowest", _("Slowest calls"));
    table->is_compact = true;
    table_add_column(table, (Column){"duration", _("Duration"), UNIT_NANOSECONDS});
    table_add_column(table, (Column){"start", NULL, UNIT_NANOSECONDS});
    table_add_column(table, (Column){NULL, _("Start"), UNIT_NONE});
    table_add_column(table, (Column){"host", _("Host"), UNIT_TEXT});
    table_add_column(table, (Column){"pid", _("Pid"), UNIT_COUNT});
    table_add_column(table, (Column){"tid", _("Thread"), UNIT_COUNT});
    FOR_EACH (call, slowest->calls) {
        const Value values[] = {
            value_integer(call->duration_ns),
            value_integer(call->start_ns),
            value_text(report_printf(slowest->report, "%.6f s", (double)call->start_ns / 1e9)),
            value_text(report_keep(slowest->report, call->host)),
            value_integer(call->pid),
            value_integer(call->tid)};
        memcpy(table_add_row(table, (Row){0}), values, sizeof values);
    }
}

bool calls_add_details(Report *report, Experiments *experiments, const Query *query,
                       const char *name, GError **error)
{
    g_autofree char *filter = filter_and_name(query->filter, name);
    Query own = *query;
    own.filter = filter;
    bool has_spans = true;
    FOR_EACH (experiment, experiments->list)
        has_spans &=
            recorded_check((*experiment)->recorded, RECORDED_TIMES | RECORDED_SPANS, "", NULL);
    if (!has_spans) {
        own.shape = SHAPE_GROUPS;
        own.wants = WANT_QUANTILES;
        g_autoptr(Tree) tree = query_run(experiments, &own, error);
        if (tree)
            add_histogram(report, &tree->nodes.at[0].self);
        return tree != NULL;
    }
    Slowest slowest = {report};
    bool is_visited = query_visit(experiments, &own,
                                  &(RecordVisitor){.record = note_call, .data = &slowest}, error);
    add_histogram(report, &slowest.all);
    if (slowest.calls.length > 0)
        add_slowest(&slowest);
    measures_clear(&slowest.all);
    vector_free(slowest.calls);
    return is_visited;
}
