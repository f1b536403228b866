/* series-report.h: series as JSON, as a table of points, or as charts. */
#pragma once
#include "analysis/report.h"
#include "analysis/series.h"

void series_add_json(Report *report, const SeriesList *list);
Table *series_add_table(Report *report, const SeriesList *list);

/* Draws each within `width` columns, all on one scale of value and of time. */
void series_add_charts(Report *report, const SeriesList *list, size_t width);
