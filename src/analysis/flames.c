#include "analysis/flames.h"

bool flame_metric_add(MetricList *metrics, const MetricColumn *key, GError **error)
{
    if (!key->metric->is_additive)
        return FAIL(error,
                    _("stacks are as wide as the sort metric, and %s does not add up; sort by one "
                      "that does, such as time or energy"),
                    key->metric->name);
    metric_list_add(metrics, (MetricColumn){key->metric, FLAVOR_ATTRIBUTED, .shows_value = true,
                                            .qualifiers = key->qualifiers});
    return true;
}

Table *flame_table_add(Report *report, const TableRequest *request, const MetricList *metrics,
                       GError **error)
{
    TableRequest whole = {request->question, metrics, metrics,
                          request->question.runs ? COMPARE_ON : COMPARE_OFF, .layout = LAYOUT_TREE};
    whole.question.view = VIEW_TREE;
    whole.question.query.shape = SHAPE_PATHS;
    Table *table = metric_table_add(report, "rows", &whole, error);
    for (size_t i = 0; table && i < metrics->length; i++)
        if (metrics->at[i].metric == base_metric_named("time"))
            table->columns.at[i].heading = _("Host and device time");
    return table;
}

/* Returns each row's parent. The top rows lie under the total, which is row 0. */
static size_t *find_parents(const Table *table)
{
    size_t *parents = g_new0(size_t, table->rows.length);
    g_autofree size_t *open = g_new0(size_t, table->rows.length + 1); /* By depth. */
    for (size_t i = 1; i < table->rows.length; i++) {
        parents[i] = open[table->rows.at[i].depth];
        open[table->rows.at[i].depth + 1] = i;
    }
    return parents;
}

int64_t *flame_own_amounts(const Table *table, size_t column)
{
    size_t runs = table->run_count;
    int64_t *amounts = g_new0(int64_t, table->rows.length * runs);
    g_autofree size_t *parents = find_parents(table);
    for (size_t i = 1; i < table->rows.length; i++) {
        for (size_t run = 0; run < runs; run++) {
            Value value = *table_value(table, i, column, run);
            int64_t amount = value.type == VALUE_INTEGER ? MAX(value.integer, 0)
                                                         : round_bounded(value_number(value) * 1e6);
            int64_t *above = &amounts[parents[i] * runs + run];
            amounts[i * runs + run] = MAX(amount, 0);
            *above -= MIN(*above, amounts[i * runs + run]);
        }
    }
    return amounts;
}

FlameFrame *flame_layout(const Table *table, size_t column)
{
    size_t count = table->rows.length;
    FlameFrame *frames = g_new0(FlameFrame, count);
    g_autofree int64_t *amounts = flame_own_amounts(table, column);
    g_autofree size_t *parents = find_parents(table);
    g_autofree double *taken = g_new0(double, count); /* By row: what its children so far fill. */
    for (size_t i = count; i-- > 1;) {
        size_t run = g_strcmp0(table->rows.at[i].status, "gone") == 0 ? 0 : table->run_count - 1;
        frames[i].width += (double)amounts[i * table->run_count + run];
        frames[parents[i]].width += frames[i].width;
    }
    double whole = frames[0].width;
    for (size_t i = 0; i < count && whole > 0; i++) {
        frames[i].width /= whole;
        if (i > 0) {
            frames[i].left = frames[parents[i]].left + taken[parents[i]];
            taken[parents[i]] += frames[i].width;
        }
    }
    return frames;
}
