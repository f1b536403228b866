/* aggreg.c: the form of plain `iprof`: totals per thread and name, with no nesting and no times. */
#include "backends/saved/saved.h"

enum { NAME, COUNT, TOTAL, LEAST, MOST, BACKEND, ERRORS, DID = BACKEND, SDID };

/* Below the first a `did` is CUDA's ordinal, and below the second OpenCL's pointer. */
#define ORDINAL_LIMIT 4096
#define POINTER_LIMIT (UINT64_C(1) << 48)

/* Far above any real count or sum. */
#define COUNT_LIMIT (UINT64_C(1) << 44)
#define TOTAL_LIMIT (UINT64_C(1) << 56)

/* The count may include members that have no value, so it bounds the total only from above. */
static bool is_possible(const SavedTotal *total)
{
    if (total->count == 0 || total->count >= COUNT_LIMIT)
        return false;
    return total->least > total->most ? total->total == 0
                                      : total->total < TOTAL_LIMIT && total->most <= total->total &&
                                            total->total / total->count <= total->most;
}

/* Of figures that contradict each other, only a plausible count is kept. */
static SavedTotal read_total(const RuleClass *class, const Event *event)
{
    const Saved *saved = class->state;
    SavedTotal total = {rule_number(class, event, COUNT), rule_number(class, event, TOTAL),
                        rule_number(class, event, LEAST), rule_number(class, event, MOST),
                        rule_track(class, event)->thread};
    if (is_possible(&total))
        return total;
    losses_add(&saved->facts->losses, LOSS_STREAM_CORRUPT, 1, saved->facts->name);
    return (SavedTotal){total.count < COUNT_LIMIT ? total.count : 0, 0, UINT64_MAX, 0,
                        total.thread};
}

static char *copy_name(const RuleClass *class, const Event *event)
{
    Bytes name = event_text(event, class->fields[NAME]);
    return g_strndup((const char *)name.data, name.size);
}

static uint32_t cell_of(Saved *saved, uint32_t thread, uint32_t function, uint32_t place,
                        int32_t result)
{
    Profile *profile = saved->loader->profile;
    uint32_t cell = profile_child(profile, saved_root(saved, thread), function, place);
    return profile_variant(profile, cell, place, result);
}

static Measures *measures_of(Saved *saved, uint32_t cell)
{
    return &saved->loader->profile->cells.at[cell].own;
}

static void add_times(Measures *own, Measure time, const SavedTotal *total)
{
    own->of[SUM_CALLS] += total->count;
    if (total->least > total->most) /* None of them had a time. */
        return;
    own->of[time] += total->total;
    own->of[SUM_FINISHED] += total->count;
    own->of[SUM_FINISHED_NS] += total->total;
    measure_raise(own, MOST_NS, total->most);
    measure_raise(own, LEAST_NS_INVERTED, ~total->least);
}

/* Failed calls are among the count, but not in the times. */
static void on_calls(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Saved *saved = class->state;
    SavedTotal total = read_total(class, event);
    unsigned backend = saved_backend_id(rule_number(class, event, BACKEND));
    uint32_t function =
        saved_function(saved, backend, KIND_HOST, event_bytes(event, class->fields[NAME]));
    uint64_t errors = MIN(rule_number(class, event, ERRORS), total.count);
    total.count -= errors;
    if (total.count > 0)
        add_times(measures_of(saved, cell_of(saved, total.thread, function, NO_INDEX, 0)),
                  SUM_HOST_NS, &total);
    if (errors > 0) {
        Measures *failed =
            measures_of(saved, cell_of(saved, total.thread, function, NO_INDEX, RESULT_NOT_SAVED));
        failed->of[SUM_CALLS] += errors;
        failed->of[SUM_ERRORS] += errors;
    }
    uint32_t process = saved_process(saved, total.thread);
    vector_extend(saved->process_backends, (size_t)process + 1);
    saved->process_backends.at[process] |= 1U << backend;
}

static void on_operations(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Saved *saved = class->state;
    SavedTotal *total = vector_push(saved->device_totals, read_total(class, event));
    total->name = copy_name(class, event);
    total->device = saved_device(saved, (SavedDevice){rule_number(class, event, DID),
                                                      rule_number(class, event, SDID),
                                                      saved_process(saved, total->thread)});
}

static void on_traffic(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Saved *saved = class->state;
    SavedTotal *total = vector_push(saved->traffic_totals, read_total(class, event));
    total->name = copy_name(class, event);
    total->backend = saved_backend_id(rule_number(class, event, BACKEND));
}

const EventRule saved_aggreg_rules[] = {
    {"host", on_calls, {"name[]", "count", "total", "min", "max", "backend", "err_count"}},
    {"device", on_operations, {"name[]", "count", "total", "min", "max", "did", "sdid"}},
    {"traffic", on_traffic, {"name[]", "count", "total", "min", "max", "backend"}},
    {0},
};

void saved_prepare_aggreg(Saved *saved)
{
    const uint32_t timed = 1U << SAVED_ZE | 1U << SAVED_OPENCL | 1U << SAVED_CUDA;
    vector_extend(saved->process_backends, saved->facts->processes.length);
    FOR_EACH (device, saved->devices) {
        uint32_t called = saved->process_backends.at[device->process] & timed;
        device->backend = device->did < ORDINAL_LIMIT   ? SAVED_CUDA
                          : device->did < POINTER_LIMIT ? SAVED_OPENCL
                                                        : SAVED_ZE;
        if (called && !(called & 1U << device->backend))
            device->backend = (unsigned)g_bit_nth_lsf(called, -1);
    }
}

static uint32_t function_named(Saved *saved, unsigned backend, Kind kind, const char *name)
{
    return saved_function(saved, backend, kind, (Bytes){(const uint8_t *)name, strlen(name)});
}

/* Notes the one cell that a key leads to. Several give the first without its place. */
static void note_cell(Saved *saved, IdMap *cells, uint64_t key, uint32_t cell)
{
    Profile *profile = saved->loader->profile;
    uint32_t known = id_map_get(cells, key);
    if (known != NO_INDEX && profile->cells.at[known].place != profile->cells.at[cell].place)
        cell = profile_variant(profile,
                               profile_child(profile, profile->cells.at[known].parent,
                                             profile->cells.at[known].function, NO_INDEX),
                               NO_INDEX, 0);
    id_map_set(cells, key, cell);
}

/* Traffic belongs to the operations of its name, and else to the calls. Level Zero's may be listed
 * under any thread of the process. */
void saved_finish_aggreg(Saved *saved)
{
    g_auto(IdMap) of_thread = {0};
    g_auto(IdMap) of_process = {0};
    FOR_EACH (total, saved->device_totals) {
        const SavedDevice *device = &saved->devices.at[total->device];
        uint32_t function = function_named(saved, device->backend, KIND_DEVICE, total->name);
        uint32_t cell = cell_of(saved, total->thread, function, device->place, 0);
        add_times(measures_of(saved, cell), SUM_DEVICE_NS, total);
        note_cell(saved, &of_thread, id_pair(total->thread, function), cell);
        note_cell(saved, &of_process, id_pair(device->process, function), cell);
    }
    FOR_EACH (total, saved->traffic_totals) {
        uint32_t operation = function_named(saved, total->backend, KIND_DEVICE, total->name);
        uint32_t call = function_named(saved, total->backend, KIND_HOST, total->name);
        uint32_t cell = id_map_get(&of_thread, id_pair(total->thread, operation));
        if (cell == NO_INDEX && total->backend == SAVED_ZE)
            cell = id_map_get(&of_process, id_pair(saved_process(saved, total->thread), operation));
        if (cell == NO_INDEX)
            cell = cell_of(saved, total->thread, call, NO_INDEX, 0);
        Measures *own = measures_of(saved, cell);
        if (saved_traffic_counts(saved, total->backend, call) & COUNTS_BYTES)
            own->of[SUM_BYTES] += total->total;
        own->of[SUM_TRANSFERS] += total->count;
        own->of[SUM_TRAFFIC] += total->total;
        measure_raise(own, MOST_BYTES, total->most);
        measure_raise(own, LEAST_BYTES_INVERTED, ~total->least);
    }
}
