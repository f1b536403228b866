/* overview.h: the first screen: at most 40 lines of 100 columns. */
#pragma once
#include "analysis/report.h"
#include "query/query.h"

/* The query gives the experiment, the filter and the names. */
bool overview_fill(Report *report, Experiments *experiments, const Query *query, unsigned recorded,
                   GError **error);
