/* unions.h: the time in which any of several spans is open, and what the cards drew in it. */
#pragma once
#include "attribution/gauges.h"

/* A zeroed union is empty. */
typedef struct {
    int64_t from_ns, until_ns; /* The stretch that is still growing. */
    int64_t wall_ns, wall_uj;
} Union;

/* Adds the last stretch to the sums. */
void union_close(Union *time, Gauges *gauges);

/* Spans must come in order of start. */
static ALWAYS_INLINE void union_add(Union *time, Gauges *gauges, int64_t from_ns, int64_t to_ns)
{
    if (from_ns > time->until_ns) {
        union_close(time, gauges);
        time->from_ns = from_ns;
    }
    time->until_ns = MAX(time->until_ns, to_ns);
}

/* Fills `saved_walls`, which outlast the spans, and adds KEEP_WALLS. Needs KEEP_SPANS. */
void unions_save_walls(Profile *profile);

/* Returns for each cell the first one that is the same row in that view, on any thread or tile.
 * They share one wall. A cell that is no row there has 0. */
uint32_t *unions_group_cells(const Profile *profile, WallView view);
