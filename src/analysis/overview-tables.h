/* overview-tables.h: the overview's leading phases, operations and calls. */
#pragma once
#include "analysis/report.h"
#include "query/tree.h"

/* `phases` may be NULL; `functions` is grouped by function. Returns whether there was any row. */
bool overview_add_tables(Report *report, const Tree *phases, const Tree *functions,
                         unsigned recorded, size_t most_rows);
