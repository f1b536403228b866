/* flames.h: the call tree under metrics that add up, and its layout as a flame graph. */
#pragma once
#include "analysis/metric-table.h"

/* Appends the column that makes frames as wide as a sort key. Fails unless that adds up. */
bool flame_metric_add(MetricList *metrics, const MetricColumn *key, GError **error);

/* Adds the whole call tree of the request's question, with a column for each of `metrics`. */
Table *flame_table_add(Report *report, const TableRequest *request, const MetricList *metrics,
                       GError **error);

/* Returns what each row has beyond its children, by row and then run. Joules become microjoules. */
int64_t *flame_own_amounts(const Table *table, size_t column);

typedef struct {
    double left, width; /* As shares of the root. */
} FlameFrame;

/* Returns a frame per row; all have no width if there is nothing to show. Widths are those of the
 * last run, but a row that is gone keeps its old one, so that it can be seen. */
FlameFrame *flame_layout(const Table *table, size_t column);
