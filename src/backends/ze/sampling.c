/* sampling.c: the Sysman counters that `iprof -s` records. */
#include "backends/ze/ze.h"

#include <level_zero/zes_api.h>

/* Each handle has up to three counters, which follow one another. */
typedef enum {
    OF_CARD,
    OF_POWER,
    OF_FREQUENCY,
    OF_ENGINE,
    OF_MEMORY,
    OF_PORT,
    SUBJECT_COUNT
} Subject;

typedef struct {
    Loader *loader;
    IdMap handles[SUBJECT_COUNT]; /* To a device or the first counter. Keys mix in the process. */
} Sampling;

typedef struct {
    Sampling *sampling;
    Subject subject;
    Field pid, card, handle, index, first, second;
} SampleClass;

static HostFacts *facts_of(const SampleClass *class)
{
    return &class->sampling->loader->profile->facts;
}

static uint64_t key_of(const SampleClass *class, const Event *event, Field handle)
{
    return event_u64(event, handle) ^ event_u64(event, class->pid) << 42;
}

static Counter *counters_of(const SampleClass *class, const Event *event)
{
    uint32_t index =
        id_map_get(&class->sampling->handles[class->subject], key_of(class, event, class->handle));
    return index == NO_INDEX ? NULL : &facts_of(class)->counters.at[index];
}

static void on_card(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    HostFacts *facts = facts_of(class);
    zes_device_properties_t properties;
    if (!event_struct(event, class->first, &properties, sizeof properties))
        return;
    if (properties.core.vendorId == 0 &&
        memcmp(properties.core.uuid.id, (uint8_t[DEVICE_ID_BYTES]){0}, DEVICE_ID_BYTES) == 0) {
        losses_add(&facts->losses, LOSS_ZEROED_STRUCTS,
                   facts->losses.of[LOSS_ZEROED_STRUCTS].count == 0, NULL);
        return;
    }
    int32_t tile = WHOLE_CARD;
    uint32_t index = ze_device_of_uuid(facts, properties.core.uuid.id, &tile);
    if (index == NO_INDEX)
        return;
    Device *card = &facts->devices.at[index];
    card->sampled_index = (int32_t)(event_u64(event, class->index) & 0xFFFF);
    card->tile_count = MAX(card->tile_count, properties.numSubdevices);
    id_map_set(&class->sampling->handles[OF_CARD], key_of(class, event, class->card), index);
}

/* Returns false for a handle that is known already, or whose card is not. */
static bool begin_counters(const SampleClass *class, const Event *event, bool on_tile,
                           uint32_t tile, CounterId *id)
{
    *id = (CounterId){
        .device = id_map_get(&class->sampling->handles[OF_CARD], key_of(class, event, class->card)),
        .tile = on_tile ? (int32_t)(tile & INT32_MAX) : WHOLE_CARD};
    if (counters_of(class, event) || facts_place(facts_of(class), id->device, id->tile) == NO_INDEX)
        return false;
    id_map_set(&class->sampling->handles[class->subject], key_of(class, event, class->handle),
               (uint32_t)facts_of(class)->counters.length);
    return true;
}

static void add_counter(const SampleClass *class, CounterId id, CounterKind kind,
                        const char *first_label, const char *second_label)
{
    id.kind = kind;
    id.labels[0] = g_intern_string(first_label);
    id.labels[1] = g_intern_string(second_label);
    facts_add_counter(facts_of(class), id);
}

static void on_power_domain(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    zes_power_properties_t properties;
    CounterId id;
    if (event_struct(event, class->first, &properties, sizeof properties) &&
        begin_counters(class, event, properties.onSubdevice, properties.subdeviceId, &id)) {
        add_counter(class, id, COUNTER_ENERGY, NULL, NULL);
        recorder_keep_operations(class->sampling->loader->recorder);
    }
}

static void on_energy(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    Counter *counter = counters_of(class, event);
    zes_power_energy_counter_t reading;
    if (counter && event_struct(event, class->first, &reading, sizeof reading))
        counter_read_amount(counter, event->time_ns, reading.energy);
}

static void on_frequency_domain(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    zes_freq_properties_t properties;
    CounterId id;
    if (event_struct(event, class->first, &properties, sizeof properties) &&
        properties.type == ZES_FREQ_DOMAIN_GPU &&
        begin_counters(class, event, properties.onSubdevice, properties.subdeviceId, &id))
        add_counter(class, id, COUNTER_FREQUENCY, NULL, NULL);
}

static void on_frequency(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    Counter *counter = counters_of(class, event);
    zes_freq_state_t state;
    if (counter && event_struct(event, class->first, &state, sizeof state))
        counter_read_level(counter, event->time_ns, state.actual); /* Negative if unknown. */
}

static void on_engine_group(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    zes_engine_properties_t properties;
    CounterId id;
    if (event_struct(event, class->first, &properties, sizeof properties) &&
        (properties.type == ZES_ENGINE_GROUP_COMPUTE_ALL ||
         properties.type == ZES_ENGINE_GROUP_COPY_ALL) &&
        begin_counters(class, event, properties.onSubdevice, properties.subdeviceId, &id))
        add_counter(class, id, COUNTER_ENGINE,
                    properties.type == ZES_ENGINE_GROUP_COPY_ALL ? "copy" : "compute", NULL);
}

static void on_engine(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    Counter *counter = counters_of(class, event);
    zes_engine_stats_t stats;
    if (counter && event_struct(event, class->first, &stats, sizeof stats))
        counter_read_rate(counter, event->time_ns, stats.activeTime, stats.timestamp, 100);
}

static void on_memory_module(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    zes_mem_properties_t properties;
    CounterId id;
    if (!event_struct(event, class->first, &properties, sizeof properties) ||
        !begin_counters(class, event, properties.onSubdevice, properties.subdeviceId, &id))
        return;
    unsigned siblings = 0;
    FOR_EACH (other, facts_of(class)->counters)
        siblings += other->id.kind == COUNTER_MEMORY && other->id.device == id.device &&
                    other->id.tile == id.tile;
    g_autofree char *module = g_strdup_printf("%u", siblings);
    add_counter(class, id, COUNTER_MEMORY, module, NULL);
    add_counter(class, id, COUNTER_MEMORY_BANDWIDTH, module, "read");
    add_counter(class, id, COUNTER_MEMORY_BANDWIDTH, module, "write");
}

static void on_memory(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    Counter *counters = counters_of(class, event);
    zes_mem_state_t state;
    zes_mem_bandwidth_t bandwidth;
    if (counters && event_struct(event, class->first, &state, sizeof state))
        counter_read_level(&counters[0], event->time_ns, (double)state.size - (double)state.free);
    if (counters && event_struct(event, class->second, &bandwidth, sizeof bandwidth)) {
        counter_read_rate(&counters[1], event->time_ns, bandwidth.readCounter, bandwidth.timestamp,
                          G_USEC_PER_SEC);
        counter_read_rate(&counters[2], event->time_ns, bandwidth.writeCounter, bandwidth.timestamp,
                          G_USEC_PER_SEC);
    }
}

static void on_fabric_port(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    zes_fabric_port_properties_t properties;
    CounterId id;
    if (!event_struct(event, class->first, &properties, sizeof properties) ||
        !begin_counters(class, event, properties.onSubdevice, properties.subdeviceId, &id))
        return;
    g_autofree char *port = g_strdup_printf("%u", properties.portId.portNumber);
    add_counter(class, id, COUNTER_FABRIC, port, "receive");
    add_counter(class, id, COUNTER_FABRIC, port, "transmit");
}

static void on_fabric(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    Counter *counters = counters_of(class, event);
    zes_fabric_port_throughput_t throughput;
    if (counters && event_struct(event, class->first, &throughput, sizeof throughput)) {
        counter_read_rate(&counters[0], event->time_ns, throughput.rxCounter, throughput.timestamp,
                          G_USEC_PER_SEC);
        counter_read_rate(&counters[1], event->time_ns, throughput.txCounter, throughput.timestamp,
                          G_USEC_PER_SEC);
    }
}

static const struct {
    const char *event;
    EventHandler handler;
    Subject subject;
    const char *handle, *first, *second;
} rules[] = {
    {"deviceProperties", on_card, OF_CARD, "hDevice", "pDeviceProperties_val", ""},
    {"powerProperties", on_power_domain, OF_POWER, "hPowers", "pPowerProperties_val", ""},
    {"gpu_energy", on_energy, OF_POWER, "hPowers", "pEnergyCounter_val", ""},
    {"freqProperties", on_frequency_domain, OF_FREQUENCY, "hFrequency", "pFreqProperties_val", ""},
    {"gpu_frequency", on_frequency, OF_FREQUENCY, "hFrequency", "pFreqState_val", ""},
    {"engineProperties", on_engine_group, OF_ENGINE, "hEngines", "pEngineProperties_val", ""},
    {"engineStats", on_engine, OF_ENGINE, "hEngines", "pEngineStats_val", ""},
    {"memoryProperties", on_memory_module, OF_MEMORY, "hMemModule", "pMemModuleProperties_val", ""},
    {"memStats", on_memory, OF_MEMORY, "hMemModule", "pMemState_val", "pMemBandwidth_val"},
    {"fabricPortProperties", on_fabric_port, OF_PORT, "hFabricPort", "pFabricPortProperties_val",
     ""},
    {"fabricPort", on_fabric, OF_PORT, "hFabricPort", "pFabricPortThroughput_val", ""},
};

static Binding bind(void *state, Loader *loader, const EventClass *class, const char *name)
{
    Sampling *sampling = state;
    sampling->loader = loader;
    loader->profile->facts.recorded |= RECORDED_TIMES | RECORDED_NESTING;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (g_str_equal(name, rules[i].event)) {
            SampleClass *closure = loader_new(loader, SampleClass);
            *closure = (SampleClass){sampling,
                                     rules[i].subject,
                                     event_class_number(class, "vpid"),
                                     event_class_number(class, "hDevice"),
                                     event_class_number(class, rules[i].handle),
                                     event_class_number(class, "deviceIdx"),
                                     event_class_run(class, rules[i].first),
                                     event_class_run(class, rules[i].second)};
            return (Binding){rules[i].handler, closure};
        }
    }
    return (Binding){0};
}

static void clear(void *state)
{
    Sampling *sampling = state;
    for (size_t i = 0; i < SUBJECT_COUNT; i++)
        id_map_clear(&sampling->handles[i]);
}

const Backend ze_sampling_backend = {
    .name = "sampling",
    .providers = (const char *const[]){"lttng_ust_ze_sampling", "lttng_ust_sampling", NULL},
    .only_samples = true,
    .state_size = sizeof(Sampling),
    .bind = bind,
    .clear = clear,
};
