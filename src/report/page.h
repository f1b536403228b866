/* page.h: the HTML report, one file that needs nothing else. It can be read without its scripts,
 * which add sorting, search, folding and zoom. */
#pragma once
#include "analysis/metric-table.h"
#include "analysis/timeline.h"

/* A section is left out if it has nothing. */
typedef struct {
    const Report *about; /* Names the experiments and the selection. */
    const Report *comparison;
    GPtrArray *overviews; /* Of Report, by experiment. */
    const Report *advice;
    GPtrArray *timelines; /* Of Timeline. */
    const Table *flames;  /* From flame_table_add(). */
    const HeatScale *heat;
    const Table *functions, *calltree;
} Page;

void page_append(GString *out, const Page *page);

/* The parts of a page. */
void page_append_blocks(GString *out, const Report *report);
void page_append_table(GString *out, const Table *table);
void page_append_timeline(GString *out, const Timeline *timeline);

static inline bool timeline_is_empty(const Timeline *timeline)
{
    return timeline->level_count == 0 && timeline->most_watts == 0 && timeline->lanes.length == 0;
}
