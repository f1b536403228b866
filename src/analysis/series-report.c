#include "analysis/series-report.h"

#include "base/escape.h"

enum { AXIS_WIDTH = 12, MOST_CHART_LINES = 36, TALLEST_CHART = 8 };

static Value index_value(int64_t index)
{
    return index < 0 ? value_absent() : value_integer(index);
}

static void append_member(GString *out, const char *key, const char *text, int64_t index)
{
    g_string_append_printf(out, "\"%s\": ", key);
    if (text)
        escape_json(out, text);
    else
        g_string_append_printf(out, index < 0 ? "null" : "%" PRId64, index);
    g_string_append(out, ", ");
}

void series_add_json(Report *report, const SeriesList *list)
{
    g_autoptr(GString) out = g_string_new("[");
    FOR_EACH (series, *list) {
        g_string_append(out, series > list->at ? ", {" : "{");
        append_member(out, "counter", series->counter, 0);
        append_member(out, "experiment", series->experiment, 0);
        append_member(out, "host", series->host, 0);
        append_member(out, "device", NULL, series->device);
        append_member(out, "tile", NULL, series->tile);
        for (size_t i = 0; i < COUNTER_LABELS && series->id.labels[i]; i++) {
            const char *label = counter_kinds[series->id.kind].labels[i];
            append_member(out, g_str_equal(label, "counter") ? "name" : label, series->id.labels[i],
                          0);
        }
        append_member(out, "unit", unit_symbol(series->unit), 0);
        g_string_append(out, "\"points\": [");
        FOR_EACH (point, series->points) {
            append_integer(g_string_append(out, point > series->points.at ? ", [" : "["),
                           point->start_ns);
            append_integer(g_string_append(out, ", "), point->end_ns);
            append_real(g_string_append(out, ", "), point->value);
            g_string_append_c(out, ']');
        }
        g_string_append(out, "]}");
    }
    report_add_json(report, "series", g_string_append_c(out, ']')->str);
}

Table *series_add_table(Report *report, const SeriesList *list)
{
    const Series *first = list->at;
    const char *const *labels = counter_kinds[first->id.kind].labels;
    Table *table = report_add_table(report, "rows", first->counter);
    table_add_column(table, (Column){"counter", NULL, UNIT_TEXT});
    table_add_column(
        table, (Column){"experiment",
                        first->experiment != vector_last(*list).experiment ? _("Experiment") : NULL,
                        UNIT_TEXT});
    table_add_column(table, (Column){"host", _("Host"), UNIT_TEXT});
    table_add_column(table, (Column){"device", first->device < 0 ? NULL : _("Device"), UNIT_COUNT});
    table_add_column(table, (Column){"tile", first->device < 0 ? NULL : _("Tile"), UNIT_COUNT});
    for (size_t i = 0; i < COUNTER_LABELS; i++)
        table_add_column(table, (Column){g_strcmp0(labels[i], "counter") == 0 ? "name" : labels[i],
                                         labels[i], UNIT_TEXT});
    table_add_column(table, (Column){"start_ns", NULL, UNIT_NANOSECONDS});
    table_add_column(table, (Column){"end_ns", NULL, UNIT_NANOSECONDS});
    table_add_column(table, (Column){NULL, _("Start"), UNIT_NONE});
    table_add_column(table, (Column){NULL, _("Length"), UNIT_NANOSECONDS});
    table_add_column(table, (Column){"value", _("Value"), first->unit});
    table_add_column(table, (Column){"unit", NULL, UNIT_TEXT});
    FOR_EACH (series, *list) {
        FOR_EACH (point, series->points) {
            const Value values[] = {
                value_text(series->counter),
                value_text(series->experiment),
                value_text(series->host),
                index_value(series->device),
                index_value(series->tile),
                value_text(series->id.labels[0]),
                value_text(series->id.labels[1]),
                value_integer(point->start_ns),
                value_integer(point->end_ns),
                value_text(report_printf(report, "%.3f s", (double)point->start_ns / 1e9)),
                value_integer(point->end_ns - point->start_ns),
                value_real(point->value),
                value_text(unit_symbol(series->unit))};
            memcpy(table_add_row(table, (Row){0}), values, sizeof values);
        }
    }
    return table;
}

typedef struct {
    int64_t from_ns, to_ns;
    double highest;
    size_t columns, lines;
} Scale;

/* Returns the mean of the points in each column; -1 where there is none. */
static double *resample(const Series *series, const Scale *scale)
{
    double *sums = g_new0(double, 2 * scale->columns);
    double *weights = sums + scale->columns;
    double per_ns = (double)scale->columns / (double)(scale->to_ns - scale->from_ns);
    FOR_EACH (point, series->points) {
        double left = (double)(point->start_ns - scale->from_ns) * per_ns;
        double right = (double)(point->end_ns - scale->from_ns) * per_ns;
        for (size_t column = (size_t)left; column < scale->columns && (double)column < right;
             column++) {
            double weight = MIN(right, (double)column + 1) - MAX(left, (double)column);
            sums[column] += weight * point->value;
            weights[column] += weight;
        }
    }
    for (size_t column = 0; column < scale->columns; column++)
        sums[column] = weights[column] > 0 ? sums[column] / weights[column] : -1;
    return sums;
}

static void add_chart_title(Report *report, const Series *series)
{
    g_autoptr(GString) title = g_string_new(NULL);
    double sum = 0;
    double covered_ns = 0;
    g_string_printf(title, "%s:host=%s", series->counter, series->host);
    if (series->device >= 0)
        g_string_append_printf(title, ":device=%" PRId64, series->device);
    if (series->tile >= 0)
        g_string_append_printf(title, ":tile=%" PRId64, series->tile);
    for (size_t i = 0; i < COUNTER_LABELS && series->id.labels[i]; i++)
        g_string_append_printf(title, ":%s=%s", counter_kinds[series->id.kind].labels[i],
                               series->id.labels[i]);
    FOR_EACH (point, series->points) {
        sum += point->value * (series->is_amount ? 1 : (double)(point->end_ns - point->start_ns));
        covered_ns += (double)(point->end_ns - point->start_ns);
    }
    report_add_line(
        report, TONE_TITLE, series->is_amount ? _("%s  (total %s)") : _("%s  (mean %s)"),
        title->str,
        quantity_text(series->is_amount ? sum : sum / MAX(covered_ns, 1), series->unit).text);
}

static void add_chart(Report *report, const Series *series, const Scale *scale)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const letters[] = {" ", ".", ".", "_", "-", "=", "*", "#", "#"};
    g_autofree double *values = resample(series, scale);
    g_autoptr(GString) line = g_string_new(NULL);
    add_chart_title(report, series);
    for (size_t level = scale->lines; level-- > 0;) {
        g_string_printf(line, "%*s |", AXIS_WIDTH - 2,
                        level + 1 == scale->lines ? quantity_text(scale->highest, series->unit).text
                        : level == 0              ? "0"
                                                  : "");
        for (size_t column = 0; column < scale->columns; column++) {
            int64_t eighths = round_bounded(
                (values[column] / scale->highest * (double)scale->lines - (double)level) * 8);
            g_string_append(line,
                            (text_is_unicode()
                                 ? blocks
                                 : letters)[CLAMP(eighths, level == 0 && values[column] >= 0, 8)]);
        }
        report_add_line(report, TONE_PLAIN, "%s", line->str);
    }
}

void series_add_charts(Report *report, const SeriesList *list, size_t width)
{
    Scale scale = {INT64_MAX, INT64_MIN, 1e-9, MAX(width, 3 * AXIS_WIDTH) - AXIS_WIDTH,
                   CLAMP(MOST_CHART_LINES / list->length, 2, TALLEST_CHART + 1) - 1};
    FOR_EACH (series, *list) {
        FOR_EACH (point, series->points) {
            scale.from_ns = MIN(scale.from_ns, point->start_ns);
            scale.to_ns = MAX(scale.to_ns, point->end_ns);
            scale.highest = MAX(scale.highest, point->value);
        }
    }
    if (scale.from_ns >= scale.to_ns) {
        report_add_line(report, TONE_PLAIN, "%s", _("No sample lies in the time range."));
        return;
    }
    FOR_EACH (series, *list)
        add_chart(report, series, &scale);
    QuantityText from = quantity_text((double)scale.from_ns, UNIT_NANOSECONDS);
    report_add_line(report, TONE_QUIET, "%*s%s%*s", AXIS_WIDTH, "", from.text,
                    (int)(scale.columns - strlen(from.text)),
                    quantity_text((double)scale.to_ns, UNIT_NANOSECONDS).text);
}
