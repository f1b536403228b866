/* export.h: a run in the formats of other tools. Each is streamed; the caller commits `output`. */
#pragma once
#include "analysis/report.h"
#include "base/output.h"
#include "query/query.h"

/* A timeline in Perfetto's protobuf format. */
bool export_perfetto(Experiments *experiments, const Query *query, Output *output, GError **error);

/* CSV, with a row per call or operation. */
bool export_spans(Experiments *experiments, const Query *query, Output *output, GError **error);

/* Folded stacks of the first column of a table from flame_table_add(), with a count per run. */
bool export_folded(const Table *table, Output *output, GError **error);

/* Whether a record is an operation that energy counters cover. */
static inline bool record_has_energy(const Record *record)
{
    return !record->is_frame && record->cell->own.of[SUM_COVERED_NS] > 0 &&
           record->paths->nodes.at[0].self.recorded & RECORDED_ENERGY;
}
