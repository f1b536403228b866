/* calls.h: the single calls of one function. */
#pragma once
#include "query/query.h"
#include "report/report.h"

/* Adds a histogram of the durations and a list of the slowest calls, as far as the trace has them.
 */
bool calls_add_details(Report *report, Experiments *experiments, const Query *query,
                       const char *name, GError **error);
