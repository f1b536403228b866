/* overview.h: the first screen: at most 40 lines of 100 columns. */
#pragma once
#include "query/query.h"
#include "report/report.h"

/* The query gives the experiment, the filter and the names. */
bool overview_fill(Report *report, Experiments *experiments, const Query *query, unsigned recorded,
                   GError **error);
