/* saved.c: the forms that iprof saves in place of a raw trace: interval and aggreg. */
#include "backends/saved/saved.h"

/* Over a century after the epoch. */
#define LATEST_NS (UINT64_C(1) << 62)

/* iprof appends a task's metadata to its name, as in "app:output {cells=256, 3}". */
static size_t without_metadata(Bytes name)
{
    const uint8_t *brace = memmem(name.data, name.size, " {", 2);
    bool has_metadata = brace && name.data[name.size - 1] == '}' &&
                        memchr(brace, '=', (size_t)(name.data + name.size - brace));
    return has_metadata ? (size_t)(brace - name.data) : name.size;
}

uint32_t saved_function(Saved *saved, unsigned backend, Kind kind, Bytes name)
{
    Profile *profile = saved->loader->profile;
    const char **backend_name = &saved->backend_names[backend];
    if (G_UNLIKELY(!*backend_name)) {
        const Backend *known = backend_with_saved_id(backend);
        *backend_name = g_intern_string(known ? known->name : "unknown");
    }
    size_t count = profile->functions.length;
    uint32_t index =
        recorder_function(saved->loader->recorder, kind, *backend_name, (const char *)name.data,
                          backend == SAVED_ITT ? without_metadata(name) : name.size, ROLE_CALL);
    Function *function = &profile->functions.at[index];
    if (G_UNLIKELY(index >= count)) {
        function->role = backend_role(backend_with_saved_id(backend), kind, function->name);
        saved->facts->mode |= function->role == ROLE_WAIT ? MODE_WAITS : 0;
    }
    return index;
}

unsigned saved_traffic_counts(Saved *saved, unsigned backend, uint32_t function)
{
    vector_extend(saved->traffic_counts, (size_t)function + 1);
    uint8_t *counts = &saved->traffic_counts.at[function];
    if (!*counts)
        *counts = (uint8_t)backend_traffic_counts(
            backend_with_saved_id(backend), saved->loader->profile->functions.at[function].name);
    return *counts;
}

bool saved_cover(Saved *saved, uint64_t start_ns, uint64_t duration_ns)
{
    if (start_ns == 0 || start_ns >= LATEST_NS || duration_ns >= LONGEST_DURATION_NS) {
        losses_add(&saved->facts->losses, LOSS_STREAM_CORRUPT, 1, saved->facts->name);
        return false;
    }
    saved->begin_ns = MIN(saved->begin_ns, (int64_t)start_ns);
    saved->end_ns = MAX(saved->end_ns, (int64_t)(start_ns + duration_ns));
    return true;
}

static Binding bind(void *state, Loader *loader, const EventClass *class, const char *name)
{
    Saved *saved = state;
    if (!saved->loader)
        *saved = (Saved){.loader = loader, .facts = &loader->profile->facts, .begin_ns = INT64_MAX};
    bool is_aggreg = g_str_has_prefix(class->name, "aggreg:");
    loader_set_form(loader, is_aggreg ? FORM_AGGREG : FORM_INTERVAL);
    if (g_str_has_prefix(class->name, "sampling:"))
        return saved_bind_sample(saved, class, name);
    return rules_bind(is_aggreg ? saved_aggreg_rules : saved_interval_rules, saved, &(Call){0},
                      loader, class, name);
}

static void finish(void *state, Loader *loader G_GNUC_UNUSED)
{
    Saved *saved = state;
    HostFacts *facts = saved->facts;
    facts->mode |=
        (saved->devices.length ? MODE_PROFILING : 0) | (saved->cards.length ? MODE_SAMPLING : 0);
    facts->recorded &= ~(unsigned)(RECORDED_NESTING | RECORDED_TIMES | RECORDED_SUBMISSION);
    if (facts->form == FORM_AGGREG) {
        saved_prepare_aggreg(saved);
        saved_place_devices(saved);
        saved_finish_aggreg(saved);
        facts->begin_ns = facts->end_ns = 0;
        return;
    }
    facts->recorded |= RECORDED_NESTING | RECORDED_TIMES;
    saved_place_devices(saved);
    saved_undo_wraps(saved);
    saved_finish_interval(saved);
    /* The packets of the leftover raw events tell when the tracing began and ended. */
    if (facts->end_ns)
        saved_cover(saved, (uint64_t)facts->begin_ns, (uint64_t)(facts->end_ns - facts->begin_ns));
    saved_finish_samples(saved);
    facts->begin_ns = saved->end_ns ? saved->begin_ns : 0;
    facts->end_ns = saved->end_ns;
}

static void clear(void *state)
{
    Saved *saved = state;
    FOR_EACH (total, saved->device_totals)
        g_free(total->name);
    FOR_EACH (total, saved->traffic_totals)
        g_free(total->name);
    FOR_EACH (series, saved->series)
        counter_drop_windows(&series->counter);
    vector_free(saved->traffic_counts);
    vector_free(saved->process_backends);
    vector_free(saved->calls);
    vector_free(saved->operations);
    vector_free(saved->transfers);
    vector_free(saved->device_totals);
    vector_free(saved->traffic_totals);
    vector_free(saved->devices);
    vector_free(saved->cards);
    vector_free(saved->series);
    id_map_clear(&saved->device_index);
    id_map_clear(&saved->series_index);
    id_map_clear(&saved->cxi_index);
}

const Backend saved_backend = {
    .name = "saved",
    .providers = (const char *const[]){"lttng", "sampling", "aggreg", NULL},
    .is_form = true,
    .state_size = sizeof(Saved),
    .bind = bind,
    .finish = finish,
    .clear = clear,
};
