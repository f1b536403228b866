#include "profile/facts.h"

#include "base/bounds.h"

uint32_t facts_device(HostFacts *facts, const uint8_t id[DEVICE_ID_BYTES])
{
    FOR_EACH (device, facts->devices)
        if (memcmp(device->id, id, DEVICE_ID_BYTES) == 0)
            return (uint32_t)(device - facts->devices.at);
    if (facts->devices.length >= MAX_DEVICES)
        return NO_INDEX;
    memcpy(vector_push(facts->devices, (Device){.sampled_index = NOT_SAMPLED})->id, id,
           DEVICE_ID_BYTES);
    return (uint32_t)facts->devices.length - 1;
}

const Place *facts_find_place(const HostFacts *facts, uint32_t device, int32_t tile)
{
    FOR_EACH (place, facts->places)
        if (place->device == device && place->tile == tile)
            return place;
    return NULL;
}

uint32_t facts_place(HostFacts *facts, uint32_t device, int32_t tile)
{
    if (device == NO_INDEX || tile < WHOLE_CARD || tile >= MAX_TILES)
        return NO_INDEX;
    const Place *known = facts_find_place(facts, device, tile);
    if (known)
        return (uint32_t)(known - facts->places.at);
    Device *card = &facts->devices.at[device];
    card->tile_count = MAX(card->tile_count, (uint32_t)(tile + 1));
    vector_push(facts->places, (Place){.device = device, .tile = tile});
    return (uint32_t)facts->places.length - 1;
}

uint32_t facts_add_counter(HostFacts *facts, CounterId id)
{
    facts_place(facts, id.device, id.tile);
    vector_push(facts->counters, (Counter){.id = id});
    return (uint32_t)facts->counters.length - 1;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void facts_note_backend(HostFacts *facts, const char *backend)
{
    FOR_EACH (known, facts->backends)
        if (g_str_equal(*known, backend))
            return;
    vector_push(facts->backends, g_intern_string(backend));
    vector_sort(facts->backends, compare_texts);
}

const Counter *facts_find_counter(const HostFacts *facts, CounterKind kind, uint32_t device,
                                  int32_t tile)
{
    FOR_EACH (counter, facts->counters)
        if (counter->id.kind == kind && counter->id.device == device && counter->id.tile == tile)
            return counter;
    return NULL;
}

bool place_is_lane(const HostFacts *facts, const Place *place)
{
    return place->tile != WHOLE_CARD || facts->devices.at[place->device].tile_count == 0;
}

bool counter_is_outermost(const HostFacts *facts, const Counter *counter)
{
    return counter->id.kind == COUNTER_ENERGY &&
           (counter->id.tile == WHOLE_CARD ||
            !facts_find_counter(facts, COUNTER_ENERGY, counter->id.device, WHOLE_CARD));
}

typedef struct {
    int64_t major, minor;
    uint32_t *order;
} Ranked;

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    return a->major != b->major ? COMPARE(a->major, b->major) : COMPARE(a->minor, b->minor);
}

static void number_processes_and_threads(HostFacts *facts)
{
    VECTOR(Ranked) ranked = {0};
    FOR_EACH (process, facts->processes)
        vector_push(ranked, (Ranked){process->pid, 0, &process->order});
    vector_sort(ranked, compare_ranked);
    FOR_EACH (item, ranked)
        *item->order = (uint32_t)(item - ranked.at);
    ranked.length = 0;
    FOR_EACH (thread, facts->threads)
        vector_push(ranked, (Ranked){facts->processes.at[thread->process].pid, thread->tid,
                                     &thread->order});
    vector_sort(ranked, compare_ranked);
    FOR_EACH (item, ranked)
        *item->order = (uint32_t)(item - ranked.at);
    vector_free(ranked);
}

/* Cards that were not sampled follow those that were, in order of id. */
static void number_devices(HostFacts *facts)
{
    uint32_t first_free = 0;
    FOR_EACH (device, facts->devices)
        first_free = MAX(first_free, (uint32_t)device->sampled_index + 1);
    FOR_EACH (device, facts->devices) {
        device->number =
            device->sampled_index == NOT_SAMPLED ? first_free : (uint32_t)device->sampled_index;
        FOR_EACH (other, facts->devices)
            device->number += device->sampled_index == NOT_SAMPLED &&
                              other->sampled_index == NOT_SAMPLED &&
                              memcmp(other->id, device->id, DEVICE_ID_BYTES) < 0;
        device->tile_count = MIN(device->tile_count, MAX_TILES);
        for (int32_t tile = WHOLE_CARD; tile < (int32_t)device->tile_count; tile++)
            facts_place(facts, (uint32_t)(device - facts->devices.at), tile);
    }
}

static int compare_ids(const CounterId *a, const CounterId *b)
{
    int order = a->kind != b->kind       ? COMPARE(a->kind, b->kind)
                : a->device != b->device ? COMPARE(a->device, b->device)
                                         : COMPARE(a->tile, b->tile);
    for (size_t i = 0; i < COUNTER_LABELS && order == 0; i++)
        order = g_strcmp0(a->labels[i], b->labels[i]);
    return order;
}

static int compare_counters(const void *left, const void *right)
{
    const Counter *a = left;
    const Counter *b = right;
    int order = compare_ids(&a->id, &b->id);
    return order ? order : COMPARE(a->start_ns, b->start_ns);
}

/* Domains that contain one another show as counters of one id with different means: the largest
 * holds the rest. Two samplers of one domain agree on the mean, and the denser tells more. */
static bool is_better(const Counter *a, const Counter *b)
{
    double density = (double)a->window_count / (double)a->covered_ns /
                     ((double)b->window_count / (double)b->covered_ns);
    if (density > 1.1 || density < 1 / 1.1)
        return density > 1;
    return a->total != b->total ? a->total > b->total : a->covered_ns > b->covered_ns;
}

/* Keeps the better of two counters of one id, and what the other has before or after it. */
static void join_counters(Counter *kept, Counter *other)
{
    if (is_better(other, kept)) {
        Counter swapped = *kept;
        *kept = *other;
        *other = swapped;
    }
    Counter joined = {.id = kept->id, .falls = kept->falls};
    const Counter *sources[] = {other, kept, other};
    const int64_t from_ns[] = {INT64_MIN, INT64_MIN, kept->end_ns};
    const int64_t to_ns[] = {kept->start_ns, INT64_MAX, INT64_MAX};
    int64_t margin_ns = other->covered_ns / (int64_t)other->window_count;
    bool reaches_further =
        other->start_ns < kept->start_ns - margin_ns || other->end_ns > kept->end_ns + margin_ns;
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        FOR_EACH (window, sources[i]->windows) {
            int64_t start_ns = MAX(window->start_ns, from_ns[i]);
            int64_t end_ns = MIN(window->end_ns, to_ns[i]);
            if (start_ns >= end_ns || (sources[i] == other && !reaches_further))
                continue;
            double share =
                counter_kinds[kept->id.kind].is_amount
                    ? (double)(end_ns - start_ns) / (double)(window->end_ns - window->start_ns)
                    : 1;
            joined.read_ns = sources[i]->unchanged_ns.length
                                 ? sources[i]->unchanged_ns.at[window - sources[i]->windows.at]
                                 : 0;
            counter_add_window(&joined, start_ns, end_ns, window->value * share);
        }
    }
    counter_drop_windows(kept);
    counter_drop_windows(other);
    *kept = joined;
    counter_summarize(kept);
}

static void choose_counters(HostFacts *facts)
{
    FOR_EACH (counter, facts->counters)
        counter_summarize(counter);
    vector_sort(facts->counters, compare_counters);
    size_t kept = 0;
    FOR_EACH (counter, facts->counters) {
        if (counter->id.kind == COUNTER_ENERGY && counter->total == 0)
            losses_add(&facts->losses, LOSS_COUNTER_STILL, counter->has_reading, facts->name);
        if (counter->window_count == 0 ||
            (counter->id.kind == COUNTER_ENERGY && counter->total == 0))
            counter_drop_windows(counter);
        else if (kept > 0 && compare_ids(&facts->counters.at[kept - 1].id, &counter->id) == 0)
            join_counters(&facts->counters.at[kept - 1], counter);
        else
            facts->counters.at[kept++] = *counter;
    }
    facts->counters.length = kept;
    FOR_EACH (counter, facts->counters) {
        CounterKind kind = counter->id.kind;
        facts->recorded |= kind == COUNTER_ENERGY       ? RECORDED_ENERGY
                           : kind == COUNTER_FREQUENCY  ? RECORDED_FREQUENCY
                           : kind == COUNTER_CPU_ENERGY ? RECORDED_CPU_ENERGY
                                                        : 0;
        if (counter_kinds[kind].unit == UNIT_JOULES)
            losses_add(&facts->losses, LOSS_COUNTER_FELL, counter->falls, facts->name);
    }
}

void facts_finish(HostFacts *facts)
{
    number_processes_and_threads(facts);
    number_devices(facts);
    choose_counters(facts);
    FOR_EACH (whole, facts->places)
        FOR_EACH (place, facts->places)
            place->is_used |=
                whole->tile == WHOLE_CARD && whole->is_used && whole->device == place->device;
}

void facts_clear(HostFacts *facts)
{
    FOR_EACH (counter, facts->counters)
        counter_drop_windows(counter);
    vector_free(facts->shape.lead_uj);
    g_free(facts->name);
    losses_clear(&facts->losses);
    vector_free(facts->backends);
    vector_free(facts->processes);
    vector_free(facts->threads);
    vector_free(facts->devices);
    vector_free(facts->places);
    vector_free(facts->counters);
    *facts = (HostFacts){0};
}
