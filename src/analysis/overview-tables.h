/* overview-tables.h: the overview's leading phases, operations and calls. */
#pragma once
#include "query/tree.h"
#include "report/report.h"

/* `phases` may be NULL; `functions` is grouped by function. Returns whether there was any row. */
bool overview_add_tables(Report *report, const Tree *phases, const Tree *functions,
                         unsigned recorded, size_t most_rows);
