/* pack-facts.c: the facts of a host as GVariant. */
#include "base/bounds.h"
#include "experiment/pack.h"

#include <math.h>

typedef struct {
    unsigned bit;
    const char *name;
} Flag;

/* Snapshots hold these names: add to them, and change none. */
static const char *const form_names[] = {
    [FORM_RAW] = "raw", [FORM_INTERVAL] = "interval", [FORM_AGGREG] = "aggreg"};

static const Flag recorded_flags[] = {
    {RECORDED_NESTING, "nesting"},       {RECORDED_TIMES, "times"},
    {RECORDED_DEVICE, "device"},         {RECORDED_SUBMISSION, "submission"},
    {RECORDED_ENERGY, "energy"},         {RECORDED_FREQUENCY, "frequency"},
    {RECORDED_CPU_ENERGY, "cpu_energy"}, {RECORDED_ERRORS, "errors"},
    {RECORDED_SPANS, "spans"},           {0},
};

/* What is true of a host beside its TracingMode. */
enum { BY_BABELTRACE = 1 << 29, UNJOINED_COUNTERS = 1 << 30 };

static const Flag mode_flags[] = {
    {MODE_SAMPLING, "sampling"},
    {MODE_PROFILING, "profiling"},
    {MODE_WAITS, "waits"},
    {MODE_SETTERS, "setters"},
    {MODE_LEVEL_ZERO, "level_zero"},
    {BY_BABELTRACE, "babeltrace"},
    {UNJOINED_COUNTERS, "unjoined_counters"},
    {0},
};

static GVariant *pack_flags(unsigned bits, const Flag *flags)
{
    GVariantBuilder names = BUILDER("as");
    for (; flags->name; flags++) {
        if (bits & flags->bit)
            g_variant_builder_add(&names, "s", flags->name);
        bits &= ~flags->bit;
    }
    g_assert(bits == 0);
    return g_variant_builder_end(&names);
}

static unsigned unpack_flags(const char *const *names, const Flag *flags)
{
    unsigned bits = 0;
    for (; flags->name; flags++)
        bits |= g_strv_contains(names, flags->name) ? flags->bit : 0;
    return bits;
}

GVariant *losses_pack(const Losses *losses)
{
    GVariantBuilder items = BUILDER(LOSSES_TYPE);
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++)
        if (losses->of[kind].count > 0)
            g_variant_builder_add(&items, "(stm^ay)", loss_kind_name(kind), losses->of[kind].count,
                                  losses->of[kind].detail);
    return g_variant_builder_end(&items);
}

bool losses_unpack(GVariant *packed, Losses *losses, GError **error)
{
    const char *names[LOSS_KIND_COUNT];
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++)
        names[kind] = loss_kind_name(kind);
    for (size_t i = 0; i < g_variant_n_children(packed); i++) {
        const char *name = NULL;
        const char *detail = NULL;
        uint64_t count = 0;
        g_variant_get_child(packed, i, "(&stm^&ay)", &name, &count, &detail);
        int kind = unpack_name(name, names, LOSS_KIND_COUNT, error);
        if (kind < 0)
            return false;
        losses_add(losses, (LossKind)kind, count, detail);
    }
    return true;
}

GVariant *facts_pack(const HostFacts *facts)
{
    GVariantBuilder processes = BUILDER("a(xxu)");
    GVariantBuilder threads = BUILDER("a(uxu)");
    GVariantBuilder devices = BUILDER("a(ayiuumay)");
    GVariantBuilder places = BUILDER("a(uibd)");
    GVariantBuilder counters = BUILDER("a(suimaymayxxxtddt)");
    FOR_EACH (process, facts->processes)
        g_variant_builder_add(&processes, "(xxu)", process->pid, process->rank, process->order);
    FOR_EACH (thread, facts->threads)
        g_variant_builder_add(&threads, "(uxu)", thread->process, thread->tid, thread->order);
    FOR_EACH (device, facts->devices)
        g_variant_builder_add(
            &devices, "(@ayiuum^ay)",
            g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, device->id, DEVICE_ID_BYTES, 1),
            device->sampled_index, device->number, device->tile_count, device->model);
    FOR_EACH (place, facts->places)
        g_variant_builder_add(&places, "(uibd)", place->device, place->tile, place->is_used,
                              place->baseline_watts);
    FOR_EACH (counter, facts->counters)
        g_variant_builder_add(
            &counters, "(suim^aym^ayxxxtddt)", counter_kinds[counter->id.kind].name,
            counter->id.device, counter->id.tile, counter->id.labels[0], counter->id.labels[1],
            counter->start_ns, counter->end_ns, counter->covered_ns, counter->window_count,
            counter->total, counter->highest, counter->falls);
    unsigned mode = facts->mode | (facts->by_babeltrace ? BY_BABELTRACE : 0) |
                    (facts->has_unjoined_counters ? UNJOINED_COUNTERS : 0);
    return g_variant_new(
        "(^ays@as@astxxxxxxdd**a*a*a*a*a*)", facts->name, form_names[facts->form],
        pack_flags(facts->recorded, recorded_flags), pack_flags(mode, mode_flags), facts->events,
        facts->begin_ns, facts->end_ns, facts->first_call_ns, facts->last_call_ns, facts->wall_uj,
        facts->covered_ns, facts->fit_squares, facts->residual_squares, losses_pack(&facts->losses),
        g_variant_new_bytestring_array(facts->backends.at, (gssize)facts->backends.length),
        &processes, &threads, &devices, &places, &counters);
}

static bool is_stretch(int64_t begin_ns, int64_t end_ns)
{
    return 0 <= begin_ns && begin_ns <= end_ns;
}

static bool is_place(const HostFacts *facts, uint32_t device, int32_t tile)
{
    return device < facts->devices.length && tile >= WHOLE_CARD &&
           tile < (int32_t)facts->devices.at[device].tile_count;
}

/* Each of these adds one item, and returns whether it is valid. */

static bool unpack_backend(GVariant *packed, HostFacts *facts)
{
    enum { MOST_BACKENDS = 4096 };
    facts_note_backend(facts, g_variant_get_bytestring(packed));
    return facts->backends.length <= MOST_BACKENDS;
}

static bool unpack_process(GVariant *packed, HostFacts *facts)
{
    Process *process = vector_append(facts->processes);
    g_variant_get(packed, "(xxu)", &process->pid, &process->rank, &process->order);
    return true;
}

static bool unpack_thread(GVariant *packed, HostFacts *facts)
{
    Thread *thread = vector_append(facts->threads);
    g_variant_get(packed, "(uxu)", &thread->process, &thread->tid, &thread->order);
    return thread->process < facts->processes.length;
}

static bool unpack_device(GVariant *packed, HostFacts *facts)
{
    g_autoptr(GVariant) id = NULL;
    Device *device = vector_push(facts->devices, (Device){0});
    g_variant_get(packed, "(@ayiuum^&ay)", &id, &device->sampled_index, &device->number,
                  &device->tile_count, &device->model);
    device->model = g_intern_string(device->model);
    if (g_variant_get_size(id) != DEVICE_ID_BYTES)
        return false;
    g_variant_store(id, device->id);
    return device->tile_count <= MAX_TILES && facts->devices.length <= MAX_DEVICES;
}

static bool unpack_place(GVariant *packed, HostFacts *facts)
{
    Place place = {0};
    gboolean is_used = FALSE;
    g_variant_get(packed, "(uibd)", &place.device, &place.tile, &is_used, &place.baseline_watts);
    place.is_used = is_used;
    bool is_new = !facts_find_place(facts, place.device, place.tile);
    vector_push(facts->places, place);
    return is_new && is_place(facts, place.device, place.tile) && isfinite(place.baseline_watts);
}

static bool unpack_counter(GVariant *packed, HostFacts *facts)
{
    Counter counter = {0};
    CounterId *id = &counter.id;
    const char *name = NULL;
    g_variant_get(packed, "(&suim^&aym^&ayxxxtddt)", &name, &id->device, &id->tile, &id->labels[0],
                  &id->labels[1], &counter.start_ns, &counter.end_ns, &counter.covered_ns,
                  &counter.window_count, &counter.total, &counter.highest, &counter.falls);
    while (id->kind < COUNTER_KIND_COUNT && !g_str_equal(counter_kinds[id->kind].name, name))
        id->kind++;
    if (id->kind == COUNTER_KIND_COUNT)
        return true; /* One of a later release, which no command of ours asks for. */
    for (size_t i = 0; i < COUNTER_LABELS; i++)
        id->labels[i] = g_intern_string(id->labels[i]);
    vector_push(facts->counters, counter);
    return (id->device == NO_INDEX ? id->kind != COUNTER_ENERGY
                                   : id->device < facts->devices.length) &&
           is_stretch(counter.start_ns, counter.end_ns) && counter.covered_ns > 0 &&
           counter.window_count > 0 && !isnan(counter.total) && !isnan(counter.highest);
}

static bool unpack_lists(GVariant *packed, HostFacts *facts, GError **error)
{
    static const struct {
        const char *part;
        bool (*unpack)(GVariant *packed, HostFacts *facts);
    } lists[] = {
        {"backends", unpack_backend}, {"processes", unpack_process}, {"threads", unpack_thread},
        {"devices", unpack_device},   {"places", unpack_place},      {"counters", unpack_counter},
    };
    size_t first = g_variant_n_children(packed) - G_N_ELEMENTS(lists);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(GVariant) list = g_variant_get_child_value(packed, first + i);
        for (size_t j = 0; j < g_variant_n_children(list); j++) {
            g_autoptr(GVariant) item = g_variant_get_child_value(list, j);
            if (!lists[i].unpack(item, facts))
                return unpack_fail(lists[i].part, error);
        }
    }
    FOR_EACH (process, facts->processes)
        if (process->order >= facts->processes.length)
            return unpack_fail("processes", error);
    FOR_EACH (thread, facts->threads)
        if (thread->order >= facts->threads.length)
            return unpack_fail("threads", error);
    return true;
}

static bool unpack_facts(GVariant *packed, HostFacts *facts, GError **error)
{
    const char *form_name = NULL;
    g_autofree const char **recorded = NULL;
    g_autofree const char **modes = NULL;
    g_autoptr(GVariant) losses = NULL;
    g_variant_get(packed, "(^ay&s^a&s^a&stxxxxxxdd*******)", &facts->name, &form_name, &recorded,
                  &modes, &facts->events, &facts->begin_ns, &facts->end_ns, &facts->first_call_ns,
                  &facts->last_call_ns, &facts->wall_uj, &facts->covered_ns, &facts->fit_squares,
                  &facts->residual_squares, &losses, NULL, NULL, NULL, NULL, NULL, NULL);
    unsigned mode = unpack_flags(modes, mode_flags);
    facts->recorded = unpack_flags(recorded, recorded_flags);
    facts->mode = mode & (BY_BABELTRACE - 1);
    facts->by_babeltrace = mode & BY_BABELTRACE;
    facts->has_unjoined_counters = mode & UNJOINED_COUNTERS;
    int form = unpack_name(form_name, form_names, G_N_ELEMENTS(form_names), error);
    if (form < 0)
        return false;
    facts->form = (TraceForm)form;
    if (facts->begin_ns < 0 || facts->end_ns < 0 || facts->first_call_ns < 0 ||
        facts->last_call_ns < 0)
        return unpack_fail("times", error);
    return losses_unpack(losses, &facts->losses, error) && unpack_lists(packed, facts, error);
}

Profile *facts_unpack(GVariant *packed, GError **error)
{
    g_autoptr(Profile) profile = profile_new(NULL);
    return unpack_facts(packed, &profile->facts, error) ? g_steal_pointer(&profile) : NULL;
}
