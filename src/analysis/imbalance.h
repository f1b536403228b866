/* imbalance.h: how unevenly each function is spread over processes, hosts, threads or devices. */
#pragma once
#include "analysis/report.h"
#include "metrics/metric-list.h"

/* Adds the table "rows". Work comes first, since those who wait are victims and not causes. */
Table *imbalance_add(Report *report, Experiments *experiments, const Query *query, const char *key,
                     const MetricColumn *column, GError **error);
