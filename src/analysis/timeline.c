#include "analysis/timeline.h"

#include "base/cancel.h"

enum { MOST_LANES = 24 };

typedef enum { LANE_PER_TILE, LANE_PER_HOST, ONE_LANE } LaneUnit;

typedef struct {
    uint32_t lane; /* Plus one; 0 until an operation is kept. */
    int64_t busy_until_ns;
} Tile;

typedef struct {
    const char *name; /* NULL until the node is seen. */
    size_t level;
} Phase;

typedef struct {
    Timeline *timeline;
    int64_t from_ns, to_ns;
    size_t host_count, tile_count;
    LaneUnit unit;
    int64_t leads_ns[TIMELINE_PHASE_LEVELS][TIMELINE_STEPS];
    /* Of the current host. */
    size_t first_lane;
    VECTOR(Tile) tiles;   /* By place. */
    VECTOR(Phase) phases; /* By node. */
} Builder;

static void include_stretch(Builder *builder, const Ramp *range, int64_t origin_ns, int64_t from_ns,
                            int64_t to_ns)
{
    if (range->length == 0)
        return;
    from_ns = MAX(from_ns, range->at[0].start_ns);
    to_ns = MIN(to_ns, vector_last(*range).end_ns);
    if (from_ns < to_ns) {
        builder->from_ns = MIN(builder->from_ns, MAX(from_ns - origin_ns, 0));
        builder->to_ns = MAX(builder->to_ns, to_ns - origin_ns);
    }
}

static bool measure_host(void *data, const Experiment *experiment, const Host *host,
                         const Ramp *range, GError **error G_GNUC_UNUSED)
{
    Builder *builder = data;
    const HostFacts *facts = host_facts(host);
    include_stretch(builder, range, experiment->origin_ns, facts->first_call_ns,
                    facts->last_call_ns);
    FOR_EACH (counter, facts->counters)
        if (counter->id.kind == COUNTER_ENERGY)
            include_stretch(builder, range, experiment->origin_ns, counter->start_ns,
                            counter->end_ns);
    builder->host_count++;
    FOR_EACH (place, facts->places)
        builder->tile_count += place->is_used;
    return true;
}

static bool begin_host(void *data, const Experiment *experiment G_GNUC_UNUSED, const Host *host,
                       const Ramp *range G_GNUC_UNUSED, GError **error)
{
    Builder *builder = data;
    builder->first_lane = builder->unit == ONE_LANE ? 0 : builder->timeline->lanes.length;
    builder->tiles.length = builder->phases.length = 0;
    vector_extend(builder->tiles, host_facts(host)->places.length);
    return cancel_check(error);
}

/* Steps through the parts of a stretch. Start with `{.from_ns = ..., .to_ns = ...}`. */
typedef struct {
    int64_t from_ns, to_ns; /* What is left. */
    size_t step;
    int64_t length_ns;
} Part;

static ALWAYS_INLINE bool next_part(const Timeline *timeline, Part *part)
{
    int64_t from_ns = MAX(part->from_ns, timeline->from_ns);
    if (from_ns >= part->to_ns)
        return false;
    int64_t step = (from_ns - timeline->from_ns) / timeline->step_ns;
    part->step = (size_t)step;
    part->from_ns = MIN(part->to_ns, timeline->from_ns + (step + 1) * timeline->step_ns);
    part->length_ns = part->from_ns - from_ns;
    return part->step < timeline->step_count;
}

static char *lane_name(const Builder *builder, const HostFacts *facts, const Place *place)
{
    if (builder->unit != LANE_PER_TILE)
        return g_strdup(builder->unit == ONE_LANE ? _("All hosts") : facts->name);
    GString *name = g_string_new(builder->host_count > 1 ? facts->name : "");
    g_string_append_printf(name, "%sdevice %" PRIu32, name->len ? " " : "",
                           facts->devices.at[place->device].number);
    if (place->tile != WHOLE_CARD)
        g_string_append_printf(name, " tile %" PRId32, place->tile);
    return g_string_free(name, FALSE);
}

static void add_operation(Builder *builder, const Record *record)
{
    Timeline *timeline = builder->timeline;
    Tile *tile = &builder->tiles.at[record->cell->place];
    if (G_UNLIKELY(tile->lane == 0)) {
        const HostFacts *facts = host_facts(record->host);
        if (builder->unit == LANE_PER_TILE || timeline->lanes.length == builder->first_lane) {
            g_autofree char *name =
                lane_name(builder, facts, &facts->places.at[record->cell->place]);
            vector_extend(timeline->lanes, timeline->lanes.length + 1);
            vector_last(timeline->lanes).name = g_string_chunk_insert(timeline->texts, name);
        }
        tile->lane = (uint32_t)timeline->lanes.length;
        vector_last(timeline->lanes).tile_count++;
    }
    for (Part part = {MAX(record->start_ns, tile->busy_until_ns), record->end_ns};
         next_part(timeline, &part);)
        timeline->lanes.at[tile->lane - 1].busy[part.step] += (double)part.length_ns;
    tile->busy_until_ns = MAX(tile->busy_until_ns, record->end_ns);
}

/* Boyer and Moore's vote, weighted by time, finds a majority in constant space. */
static void add_phase(Builder *builder, const Record *record)
{
    Timeline *timeline = builder->timeline;
    const Tree *paths = record->paths;
    vector_extend(builder->phases, (size_t)record->node + 1);
    Phase *phase = &builder->phases.at[record->node];
    if (!phase->name) {
        phase->name =
            g_string_chunk_insert_const(timeline->texts, tree_label_of(paths, record->node)->text);
        for (uint32_t node = paths->nodes.at[record->node].parent;
             node != 0 && phase->level < TIMELINE_PHASE_LEVELS; node = paths->nodes.at[node].parent)
            phase->level += tree_label_of(paths, node)->role == ROLE_PHASE;
    }
    for (Part part = {record->start_ns, record->end_ns};
         phase->level < TIMELINE_PHASE_LEVELS && next_part(timeline, &part);) {
        const char **leader = &timeline->phases[phase->level][part.step];
        int64_t *lead_ns = &builder->leads_ns[phase->level][part.step];
        *lead_ns += *leader == phase->name ? part.length_ns : -part.length_ns;
        if (*lead_ns < 0) {
            *leader = phase->name;
            *lead_ns = -*lead_ns;
        }
        timeline->level_count = MAX(timeline->level_count, phase->level + 1);
    }
}

static bool add_record(void *data, const Record *record, GError **error G_GNUC_UNUSED)
{
    if (!record->is_frame && record->cell->place != NO_INDEX)
        add_operation(data, record);
    else if (tree_label_of(record->paths, record->node)->role == ROLE_PHASE)
        add_phase(data, record);
    return true;
}

static bool add_power(Timeline *timeline, Experiments *experiments, Query query, GError **error)
{
    query.keys[0] = "second";
    query.keys[1] = NULL;
    query.shape = SHAPE_GROUPS;
    query.step_ns = timeline->step_ns;
    g_autoptr(Tree) tree = query_run(experiments, &query, error);
    if (!tree)
        return false;
    FOR_EACH_CHILD (child, tree, 0) {
        const Measures *measures = &tree->nodes.at[child].total;
        int64_t step = tree_label_of(tree, child)->number - timeline->from_ns / timeline->step_ns;
        int64_t energy_uj = measure(measures, SUM_ENERGY_UJ);
        if (step < 0 || (size_t)step >= timeline->step_count || energy_uj <= 0)
            continue;
        double watts = (double)measure(measures, SUM_MEAN_NW) / 1e9;
        double dynamic = (double)measure(measures, SUM_DYNAMIC_UJ) / (double)energy_uj;
        timeline->watts[step] = watts;
        timeline->dynamic_watts[step] = watts * CLAMP(dynamic, 0, 1);
        timeline->most_watts = MAX(timeline->most_watts, watts);
    }
    return true;
}

static int compare_lanes(const void *a, const void *b)
{
    g_autofree char *first = g_utf8_make_valid(((const TimelineLane *)a)->name, -1);
    g_autofree char *second = g_utf8_make_valid(((const TimelineLane *)b)->name, -1);
    g_autofree char *first_key = g_utf8_collate_key_for_filename(first, -1);
    g_autofree char *second_key = g_utf8_collate_key_for_filename(second, -1);
    return strcmp(first_key, second_key);
}

static bool add_records(Builder *builder, Experiments *experiments, const Query *query,
                        GError **error)
{
    Timeline *timeline = builder->timeline;
    builder->unit = builder->tile_count <= MOST_LANES   ? LANE_PER_TILE
                    : builder->host_count <= MOST_LANES ? LANE_PER_HOST
                                                        : ONE_LANE;
    bool is_visited =
        query_visit(experiments, query, &(RecordVisitor){begin_host, add_record, builder}, error);
    vector_free(builder->tiles);
    vector_free(builder->phases);
    FOR_EACH (lane, timeline->lanes)
        for (size_t step = 0; step < timeline->step_count; step++)
            lane->busy[step] /= (double)timeline->step_ns * (double)lane->tile_count;
    vector_sort(timeline->lanes, compare_lanes);
    return is_visited;
}

Timeline *timeline_new(Experiments *experiments, const Query *query, GError **error)
{
    const Experiment *experiment = experiments->list.at[query->experiment];
    g_autoptr(Timeline) timeline = g_new0(Timeline, 1);
    timeline->name = experiment->name;
    timeline->texts = g_string_chunk_new(256);
    Builder builder = {timeline, INT64_MAX};
    if (!query_visit(experiments, query, &(RecordVisitor){measure_host, .data = &builder}, error))
        return NULL;
    if (builder.from_ns >= builder.to_ns)
        return g_steal_pointer(&timeline);

    /* Steps count from the origin, as a query's do, and so the first may begin early. */
    timeline->step_ns = (builder.to_ns - builder.from_ns) / (TIMELINE_STEPS - 1) + 1;
    timeline->from_ns = builder.from_ns - builder.from_ns % timeline->step_ns;
    timeline->step_count =
        (size_t)((builder.to_ns - timeline->from_ns - 1) / timeline->step_ns + 1);
    if (!add_records(&builder, experiments, query, error) ||
        (experiment->recorded & RECORDED_ENERGY &&
         !add_power(timeline, experiments, *query, error)))
        return NULL;
    return g_steal_pointer(&timeline);
}

void timeline_free(Timeline *timeline)
{
    if (!timeline)
        return;
    vector_free(timeline->lanes);
    g_string_chunk_free(timeline->texts);
    g_free(timeline);
}
