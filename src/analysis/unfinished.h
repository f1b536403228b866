/* unfinished.h: where each thread was when the trace ended, and which operations gave no result. */
#pragma once
#include "analysis/report.h"
#include "query/query.h"

/* In both, the query's keys, shape and time range are ignored. A `limit` of 0 is none. */
bool unfinished_fill(Report *report, Experiments *experiments, const Query *query, size_t limit,
                     GError **error);

/* Adds the finding in at most four lines, for a summary; nothing if every frame ended. */
bool unfinished_add_finding(Report *report, Experiments *experiments, const Query *query,
                            GError **error);
