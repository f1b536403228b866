/* export-perfetto.c: lays a run out on tracks: threads, tiles and counters. */
#include "report/export.h"
#include "report/perfetto.h"

/* Slices of one track must nest, so operations that overlap go to lanes: tracks of one name, which
 * Perfetto shows as one. */
typedef struct {
    uint64_t track;
    int64_t free_ns;
} Lane;

typedef struct {
    VECTOR(Lane) lanes;
    size_t turn; /* Of the lanes past the first few, only one is tried each time. */
} Lanes;

enum { LANES_ALWAYS_TRIED = 16 };

typedef VECTOR(uint64_t) Ids;

/* Tracks and names are added at their first use; until then their ids are 0. */
typedef struct {
    Perfetto perfetto;
    Output *output;
    const Query *query;
    bool names_experiments;
    bool has_own_ids; /* Perfetto knows no hosts, and would merge the equal pids of several. */
    int64_t last_id;

    /* Of the current host. */
    const HostFacts *facts;
    const Ramp *range;
    int64_t origin_ns;
    GString *title;
    Ids names, pids, threads; /* By label, process and thread. */
    Ids groups;               /* By device, and last for what has none. */
    VECTOR(Lanes) places;     /* Likewise by place. */
    size_t hint;
} Exporter;

static void append_place(GString *name, const HostFacts *facts, uint32_t device, int32_t tile)
{
    if (device != NO_INDEX)
        g_string_append_printf(name, " device %" PRIu32, facts->devices.at[device].number);
    if (device != NO_INDEX && tile != WHOLE_CARD)
        g_string_append_printf(name, " tile %" PRId32, tile);
}

static uint64_t add_counter_track(Exporter *exporter, uint64_t group, const CounterId *id)
{
    const CounterInfo *info = &counter_kinds[id->kind];
    g_autoptr(GString) name = g_string_new(info->rate_name ? info->rate_name : info->name);
    append_place(name, exporter->facts, id->device, id->tile);
    for (size_t i = 0; i < COUNTER_LABELS; i++)
        if (id->labels[i])
            g_string_append_printf(name, " %s=%s", info->labels[i], id->labels[i]);
    Unit unit = !info->is_amount ? info->unit : info->rate_name ? UNIT_WATTS : UNIT_PER_SECOND;
    return perfetto_add_counter(&exporter->perfetto, group, name->str, unit_symbol(unit));
}

/* Amounts are shown as rates. A track falls to 0 where no window covers it. */
static void add_counter(Exporter *exporter, uint64_t group, const Counter *counter)
{
    const CounterInfo *info = &counter_kinds[counter->id.kind];
    const Ramp *range = exporter->range;
    Perfetto *perfetto = &exporter->perfetto;
    uint64_t track = 0;
    int64_t until_ns = 0;
    FOR_EACH (window, counter->windows) {
        double value = window->value;
        if (info->is_amount)
            value *= (info->unit == UNIT_JOULES ? 1e3 : 1e9) /
                     (double)(window->end_ns - window->start_ns);
        for (size_t i = ramp_search(range, window->start_ns);
             i < range->length && range->at[i].start_ns < window->end_ns; i++) {
            int64_t from_ns = MAX(window->start_ns, range->at[i].start_ns) - exporter->origin_ns;
            if (!track)
                track = add_counter_track(exporter, group, &counter->id);
            else if (from_ns > until_ns)
                perfetto_add_value(perfetto, track, until_ns, 0);
            perfetto_add_value(perfetto, track, from_ns, value);
            until_ns = MIN(window->end_ns, range->at[i].end_ns) - exporter->origin_ns;
        }
    }
    if (track)
        perfetto_add_value(perfetto, track, until_ns, 0);
}

/* Returns the track that holds a device's tiles and counters; for NO_INDEX, the host's others. */
static uint64_t group_of(Exporter *exporter, uint32_t device)
{
    const char *const *backends = exporter->query->backends;
    uint64_t *group = &exporter->groups.at[MIN(device, exporter->groups.length - 1)];
    if (*group)
        return *group;
    g_autoptr(GString) name = g_string_new(exporter->title->str);
    append_place(name, exporter->facts, device, WHOLE_CARD);
    *group = perfetto_add_track(&exporter->perfetto, 0, name->str);
    FOR_EACH (counter, exporter->facts->counters)
        if (counter->id.device == device && (!backends || g_strv_contains(backends, "sampling")))
            add_counter(exporter, *group, counter);
    return *group;
}

/* A filter cannot judge a counter: a device's are there once an operation on it is kept, and the
 * host's once any thread is. */
static void add_counters(Exporter *exporter, bool of_devices)
{
    FOR_EACH (counter, exporter->facts->counters)
        if (of_devices || counter->id.device == NO_INDEX)
            group_of(exporter, counter->id.device);
}

static void reset_ids(Ids *ids, size_t count)
{
    ids->length = 0;
    vector_extend(*ids, count);
}

static void free_lanes(Exporter *exporter)
{
    FOR_EACH (place, exporter->places)
        vector_free(place->lanes);
    vector_free(exporter->places);
}

static bool begin_host(void *data, const Experiment *experiment, const Host *host,
                       const Ramp *range, GError **error)
{
    Exporter *exporter = data;
    const HostFacts *facts = exporter->facts = host_facts(host);
    exporter->range = range;
    exporter->origin_ns = experiment->origin_ns;
    g_string_printf(exporter->title, "%s%s%s", exporter->names_experiments ? experiment->name : "",
                    exporter->names_experiments ? " " : "", facts->name);
    reset_ids(&exporter->names, 0);
    reset_ids(&exporter->pids, facts->processes.length);
    reset_ids(&exporter->threads, facts->threads.length);
    reset_ids(&exporter->groups, facts->devices.length + 1);
    free_lanes(exporter);
    vector_extend(exporter->places, facts->places.length + 1);
    if (!exporter->query->filter)
        add_counters(exporter, true);
    return output_drain_if_full(exporter->output, exporter->perfetto.out, error);
}

static uint64_t add_thread(Exporter *exporter, const Thread *thread)
{
    const Process *process = &exporter->facts->processes.at[thread->process];
    uint64_t *pid = &exporter->pids.at[thread->process];
    g_autoptr(GString) name = g_string_new(NULL);
    if (!*pid) {
        *pid = (uint64_t)(exporter->has_own_ids ? ++exporter->last_id : process->pid);
        if (process->rank != NO_RANK)
            g_string_printf(name, "rank %" PRId64 " ", process->rank);
        g_string_append_printf(name, "%s:%" PRId64, exporter->title->str, process->pid);
        perfetto_add_process(&exporter->perfetto, (int64_t)*pid, name->str);
        add_counters(exporter, false);
    }
    g_string_printf(name, "thread %" PRId64, thread->tid);
    return perfetto_add_thread(&exporter->perfetto, (int64_t)*pid,
                               exporter->has_own_ids ? ++exporter->last_id : thread->tid,
                               name->str);
}

static ALWAYS_INLINE uint64_t thread_track(Exporter *exporter, uint32_t thread)
{
    uint64_t *track = &exporter->threads.at[thread];
    if (G_UNLIKELY(!*track))
        *track = add_thread(exporter, &exporter->facts->threads.at[thread]);
    return *track;
}

static Lane *free_lane(Exporter *exporter, uint32_t index, int64_t start_ns)
{
    Lanes *place = &exporter->places.at[MIN(index, exporter->places.length - 1)];
    for (size_t i = 0; i < MIN(place->lanes.length, LANES_ALWAYS_TRIED); i++)
        if (place->lanes.at[i].free_ns <= start_ns)
            return &place->lanes.at[i];
    if (place->lanes.length > LANES_ALWAYS_TRIED) {
        place->turn = (place->turn + 1) % place->lanes.length;
        if (place->lanes.at[place->turn].free_ns <= start_ns)
            return &place->lanes.at[place->turn];
    }
    Place where = index == NO_INDEX ? (Place){NO_INDEX} : exporter->facts->places.at[index];
    g_autoptr(GString) name = g_string_new("operations");
    append_place(name, exporter->facts, where.device, where.tile);
    uint64_t group = group_of(exporter, where.device);
    return vector_push(place->lanes,
                       (Lane){perfetto_add_track(&exporter->perfetto, group, name->str)});
}

/* Returns 0 if the launch is unknown or outside the time range. */
static uint64_t add_launch(Exporter *exporter, const Record *record)
{
    const Ramp *range = exporter->range;
    int64_t time_ns = MIN(record->submit_ns, record->start_ns);
    exporter->hint = ramp_find(range, exporter->origin_ns + time_ns, exporter->hint);
    if (!record->begins_here || record->cell->thread == NO_INDEX ||
        !(exporter->facts->recorded & RECORDED_SUBMISSION) || exporter->hint == range->length ||
        range->at[exporter->hint].start_ns > exporter->origin_ns + time_ns)
        return 0;
    return perfetto_add_launch(&exporter->perfetto, thread_track(exporter, record->cell->thread),
                               time_ns);
}

static bool write_record(void *data, const Record *record, GError **error)
{
    Exporter *exporter = data;
    uint32_t label = record->paths->nodes.at[record->node].label;
    vector_extend(exporter->names, (size_t)label + 1);
    if (G_UNLIKELY(!exporter->names.at[label]))
        exporter->names.at[label] =
            perfetto_add_name(&exporter->perfetto, record->paths->labels.at[label].text);
    PerfettoSlice slice = {.name = exporter->names.at[label],
                           .kind = record->is_frame ? KIND_HOST : KIND_DEVICE,
                           .start_ns = record->start_ns,
                           .end_ns = record->end_ns,
                           .bytes = record->bytes,
                           .energy_uj = record->energy_uj,
                           .result = record->cell->result,
                           .has_bytes = record->span->counts & COUNTS_BYTES,
                           .has_energy = record_has_energy(record)};
    if (record->is_frame) {
        slice.track = thread_track(exporter, record->cell->thread);
    } else {
        Lane *lane = free_lane(exporter, record->cell->place, record->start_ns);
        lane->free_ns = record->end_ns;
        slice.track = lane->track;
        slice.arrow = add_launch(exporter, record);
    }
    perfetto_add_slice(&exporter->perfetto, &slice);
    return output_drain_if_full(exporter->output, exporter->perfetto.out, error);
}

bool export_perfetto(Experiments *experiments, const Query *query, Output *output, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) title = g_string_new(NULL);
    Exporter exporter = {{out}, output, query, experiments->list.length > 1, .title = title};
    exporter.has_own_ids = exporter.names_experiments || experiments->list.at[0]->hosts.length > 1;
    perfetto_begin(&exporter.perfetto);
    bool is_visited = query_visit(experiments, query,
                                  &(RecordVisitor){begin_host, write_record, &exporter}, error);
    free_lanes(&exporter);
    vector_free(exporter.names);
    vector_free(exporter.pids);
    vector_free(exporter.threads);
    vector_free(exporter.groups);
    return is_visited && output_drain(output, out, error);
}
