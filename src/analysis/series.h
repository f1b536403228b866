/* series.h: counters over time. */
#pragma once
#include "query/query.h"

typedef struct {
    const char *counter; /* The name asked for. */
    const char *experiment, *host;
    int64_t device, tile; /* -1 if it has none. */
    CounterId id;
    Unit unit;
    bool is_amount;        /* Its values add up. */
    VECTOR(Window) points; /* Times count from the experiment's origin. */
} Series;

typedef VECTOR(Series) SeriesList;

/* Fills an empty list with the chosen counters within the query's time range: a point per window,
 * or per `step_ns` if that is not 0. */
bool series_collect(Experiments *experiments, const Query *query, const CounterSpec *spec,
                    int64_t step_ns, SeriesList *list, GError **error);
void series_list_clear(SeriesList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesList, series_list_clear)
