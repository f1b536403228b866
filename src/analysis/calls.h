/* calls.h: the single calls of one function. */
#pragma once
#include "analysis/report.h"
#include "query/query.h"

/* Adds a histogram of the durations and a list of the slowest calls, as far as the trace has them.
 */
bool calls_add_details(Report *report, Experiments *experiments, const Query *query,
                       const char *name, GError **error);
