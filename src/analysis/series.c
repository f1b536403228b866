#include "analysis/series.h"

#include "attribution/gauges.h"

typedef struct {
    const CounterSpec *spec;
    int64_t step_ns;
    SeriesList *list;
    size_t point_count;
} Collection;

/* A point in the making. */
typedef struct {
    int64_t start_ns, end_ns, covered_ns;
    double amount; /* Or level × nanoseconds. */
} Gathering;

static void end_point(Collection *collection, Series *series, Gathering *point)
{
    if (point->covered_ns == 0)
        return;
    const CounterInfo *info = &counter_kinds[series->id.kind];
    double value = info->unit == UNIT_JOULES ? point->amount / 1e6 : point->amount;
    if (!series->is_amount)
        value = value / (double)point->covered_ns * (info->is_amount ? 1e9 : 1);
    vector_push(series->points, (Window){point->start_ns, point->end_ns, value});
    collection->point_count++;
    *point = (Gathering){0};
}

static void gather(Collection *collection, Series *series, Gathering *point, const Window *window,
                   int64_t from_ns, int64_t to_ns)
{
    int64_t step_ns = collection->step_ns;
    while (from_ns < to_ns && collection->point_count <= MAX_SERIES_POINTS) {
        int64_t step_start_ns =
            step_ns ? from_ns - (from_ns % step_ns + step_ns) % step_ns : from_ns;
        int64_t until_ns = step_ns ? MIN(to_ns, step_start_ns + step_ns) : to_ns;
        if (point->start_ns < step_start_ns)
            end_point(collection, series, point);
        if (point->covered_ns == 0)
            point->start_ns = from_ns;
        point->end_ns = until_ns;
        point->covered_ns += until_ns - from_ns;
        point->amount += counter_kinds[series->id.kind].is_amount
                             ? (double)clip_amount(round_bounded(window->value), window->start_ns,
                                                   window->end_ns, from_ns, until_ns)
                             : window->value * (double)(until_ns - from_ns);
        from_ns = until_ns;
    }
}

static void add_points(Collection *collection, Series *series, const Counter *counter,
                       const Ramp *range, int64_t origin_ns)
{
    Gathering point = {0};
    size_t first = 0;
    FOR_EACH (window, counter->windows) {
        const Window shifted = {window->start_ns - origin_ns, window->end_ns - origin_ns,
                                window->value};
        first = ramp_find(range, window->start_ns, first);
        for (size_t i = first; i < range->length && range->at[i].start_ns < window->end_ns; i++)
            gather(collection, series, &point, &shifted,
                   MAX(window->start_ns, range->at[i].start_ns) - origin_ns,
                   MIN(window->end_ns, range->at[i].end_ns) - origin_ns);
    }
    end_point(collection, series, &point);
}

static int compare_series(const void *left, const void *right)
{
    const Series *a = left;
    const Series *b = right;
    int order = a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->tile, b->tile);
    for (size_t i = 0; i < COUNTER_LABELS && order == 0; i++)
        order = g_strcmp0(a->id.labels[i], b->id.labels[i]);
    return order;
}

static bool collect_host(void *data, const Experiment *experiment, const Host *host,
                         const Ramp *range, GError **error)
{
    Collection *collection = data;
    const CounterSpec *spec = collection->spec;
    const CounterInfo *info = &counter_kinds[spec->kind];
    const HostFacts *facts = host_facts(host);
    SeriesList *list = collection->list;
    size_t first = list->length;
    FOR_EACH (counter, facts->counters) {
        if (counter->id.kind != spec->kind || !counter_spec_selects(spec, facts, counter))
            continue;
        Series *series = vector_push(
            *list, (Series){spec->is_rate ? info->rate_name : info->name, experiment->name,
                            host->source.name,
                            counter->id.device == NO_INDEX
                                ? -1
                                : (int64_t)facts->devices.at[counter->id.device].number,
                            counter->id.tile, counter->id, spec->is_rate ? UNIT_WATTS : info->unit,
                            info->is_amount && !spec->is_rate});
        add_points(collection, series, counter, range, experiment->origin_ns);
    }
    if (list->length > first)
        qsort(list->at + first, list->length - first, sizeof *list->at, compare_series);
    return collection->point_count <= MAX_SERIES_POINTS ||
           FAIL_WITH(error, ERROR_LIMIT,
                     _("the series have more points than the limit of %d; give a longer step, "
                       "qualifiers or a timerange"),
                     MAX_SERIES_POINTS);
}

bool series_collect(Experiments *experiments, const Query *query, const CounterSpec *spec,
                    int64_t step_ns, SeriesList *list, GError **error)
{
    Collection collection = {spec, step_ns, list};
    return query_visit(experiments, query,
                       &(RecordVisitor){.begin_host = collect_host, .data = &collection}, error) &&
           (list->length > 0 || FAIL(error, _("no counter has all of these qualifiers")));
}

void series_list_clear(SeriesList *list)
{
    FOR_EACH (series, *list)
        vector_free(series->points);
    vector_free(*list);
}
