/* metric-table.h: any view of the weighted tree as a sorted table. */
#pragma once
#include "analysis/aligned.h"

typedef struct {
    double least_percent, most_percent;
} HeatScale;

typedef struct {
    Question question;
    const MetricList *columns, *sort_keys;
    CompareMode compare;
    size_t limit;         /* Or 0. */
    double percent_limit; /* Or 0. */
    TableLayout layout;
    bool is_flat;          /* A row per leaf, and a column per key. */
    const HeatScale *heat; /* If set, rows get the heat of the first sort key. */
} TableRequest;

/* Adds the table to the report, with no title. */
Table *metric_table_add(Report *report, const char *key, const TableRequest *request,
                        GError **error);

/* Returns the heat, from -4 to 4, of a change. */
int heat_of_change(const HeatScale *scale, double before, double after);

/* Returns the row for a label, with none of its values. */
Row row_of_label(const Label *label, uint32_t depth);

/* Whether the counters leave a twentieth or more of a node's own energy in doubt. */
bool energy_is_uncertain(const Node *node);
