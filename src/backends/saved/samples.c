/* samples.c: the counters of the interval form. iprof has turned each into rates, which it stamps
 * with the start of their window. */
#include "backends/saved/saved.h"

#include "base/bounds.h"

/* More is a counter that fell, which iprof takes for a 64-bit wrap. */
#define MOST_WATTS 1e5

/* One counter that an event holds. */
typedef struct {
    const char *event, *handle, *tile, *value;
    CounterKind kind;
    const char *label;
    double scale;
} Reading;

static const Reading readings[] = {
    {"power", "hPower", "domain", "power", COUNTER_ENERGY, NULL, 1},
    {"frequency", "hFrequency", "domain", "frequency", COUNTER_FREQUENCY, NULL, 1},
    {"computeEU", "hEngine", "subDevice", "activeTime", COUNTER_ENGINE, "compute", 1},
    {"copyEU", "hEngine", "subDevice", "activeTime", COUNTER_ENGINE, "copy", 1},
    {"memModule", "hMemModule", "subDevice", "rdBandwidth", COUNTER_MEMORY_BANDWIDTH, "read", 1},
    {"memModule", "hMemModule", "subDevice", "wtBandwidth", COUNTER_MEMORY_BANDWIDTH, "write", 1},
    {"fabricPort", "hFabricPort", "subDevice", "rxThroughput", COUNTER_FABRIC, "receive", 1e6},
    {"fabricPort", "hFabricPort", "subDevice", "txThroughput", COUNTER_FABRIC, "transmit", 1e6},
};

typedef struct {
    Saved *saved;
    Field time, hash, index, handle, tile;
    size_t count;
    struct {
        const Reading *reading;
        Field field;
        bool is_real;
    } values[2];
    CxiFields cxi;
} SampleClass;

static SampledCard *card_of(const SampleClass *class, const Event *event)
{
    Saved *saved = class->saved;
    uint64_t hash = event_u64(event, class->hash);
    FOR_EACH (card, saved->cards)
        if (card->hash == hash)
            return card;
    if (saved->cards.length == MAX_DEVICES)
        return NULL;
    return vector_push(saved->cards,
                       (SampledCard){hash, (int32_t)(event_u64(event, class->index) & 0xFFFF)});
}

/* The form has no numbers for memory modules and ports, so they count from 0 on each tile. */
static CounterId describe_series(const Saved *saved, const Reading *reading, uint32_t device,
                                 int32_t tile)
{
    CounterId id = {reading->kind, device, tile, {g_intern_string(reading->label)}};
    if (!counter_kinds[id.kind].labels[1])
        return id;
    unsigned siblings = 0;
    FOR_EACH (other, saved->series) {
        const CounterId *known = &other->counter.id;
        siblings += known->kind == id.kind && known->device == device && known->tile == tile &&
                    known->labels[1] == id.labels[0];
    }
    g_autofree char *number = g_strdup_printf("%u", siblings);
    return (CounterId){id.kind, device, tile, {g_intern_string(number), id.labels[0]}};
}

static SavedSeries *series_of(const SampleClass *class, const Event *event, SampledCard *card,
                              const Reading *reading)
{
    Saved *saved = class->saved;
    uint32_t number = (uint32_t)(card - saved->cards.at);
    uint64_t key = event_u64(event, class->handle) ^ (uint64_t)number << 48 ^
                   (uint64_t)(reading - readings) << 60;
    uint32_t index = id_map_get(&saved->series_index, key);
    if (index != NO_INDEX)
        return &saved->series.at[index];
    /* Power domain 0 is the card, and the tiles follow it. */
    bool is_power = reading->kind == COUNTER_ENERGY;
    int32_t tile = (int32_t)(event_u64(event, class->tile) & INT32_MAX) - is_power;
    card->is_divided |= tile >= (is_power ? 0 : 1);
    id_map_set(&saved->series_index, key, (uint32_t)saved->series.length);
    return vector_push(saved->series,
                       (SavedSeries){.counter.id = describe_series(saved, reading, number, tile)});
}

/* Ends the window of the latest watts, as a reading of the counter that they came from. They were
 * rounded down, so half a watt more is the best guess. */
static void read_energy(SavedSeries *series, int64_t time_ns)
{
    Counter *counter = &series->counter;
    double watts = series->watts > 0 ? series->watts + 0.5 : 0;
    uint64_t amount = counter->amount;
    if (watts < MOST_WATTS) {
        amount += (uint64_t)round_bounded(watts * (double)(time_ns - series->sampled_ns) / 1e3);
    } else {
        counter->falls++;
        counter->has_reading = false;
    }
    counter_read_amount(counter, time_ns, amount);
}

static void add_sample(SavedSeries *series, SampledCard *card, int64_t time_ns, double value)
{
    Counter *counter = &series->counter;
    if (time_ns <= series->sampled_ns)
        return;
    int64_t window_ns = series->sampled_ns ? time_ns - series->sampled_ns : 0;
    if (counter->id.kind == COUNTER_ENERGY) {
        read_energy(series, time_ns);
        series->watts = value;
        card->period_ns = window_ns;
    } else {
        /* iprof leaves out the windows in which a port was quiet. */
        if (counter->id.kind == COUNTER_FABRIC && card->period_ns > 0 &&
            window_ns - card->period_ns > card->period_ns / 2) {
            counter_read_level(counter, series->sampled_ns + card->period_ns, 0);
            window_ns = card->period_ns;
        }
        counter_read_level(counter, time_ns, value);
    }
    series->sampled_ns = time_ns;
    series->window_ns = window_ns;
}

static void on_sample(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    Saved *saved = class->saved;
    int64_t time_ns = (int64_t)event_u64(event, class->time);
    SampledCard *card = saved_cover(saved, (uint64_t)time_ns, 0) ? card_of(class, event) : NULL;
    for (size_t i = 0; card && i < class->count; i++) {
        const Reading *reading = class->values[i].reading;
        double value = class->values[i].is_real ? event_real(event, class->values[i].field)
                                                : (double)event_u64(event, class->values[i].field);
        add_sample(series_of(class, event, card, reading), card, time_ns, value * reading->scale);
        saved->last_sample_ns = MAX(saved->last_sample_ns, time_ns);
    }
}

/* Values count from the first reading, whose time is not saved. */
static void on_network_sample(void *closure, const Event *event)
{
    const SampleClass *class = closure;
    Saved *saved = class->saved;
    int64_t time_ns = (int64_t)event_u64(event, class->time);
    if (!saved_cover(saved, (uint64_t)time_ns, 0))
        return;
    Counter *counter = cxi_counter(&saved->cxi_index, saved->facts, &class->cxi, event);
    if (!counter->has_reading)
        counter_read_amount(counter, time_ns - 1, 0);
    counter_read_amount(counter, time_ns, event_u64(event, class->cxi.value));
}

Binding saved_bind_sample(Saved *saved, const EventClass *class, const char *name)
{
    SampleClass closure = {.saved = saved,
                           .time = event_class_number(class, "ts"),
                           .hash = event_class_number(class, "did"),
                           .index = event_class_number(class, "deviceIdx"),
                           .cxi = cxi_fields(class)};
    if (g_str_equal(name, "nic"))
        return call_bind_with(saved->loader, on_network_sample, &closure, sizeof closure);
    for (const Reading *reading = readings; reading < readings + G_N_ELEMENTS(readings);
         reading++) {
        const FieldInfo *value = event_class_find(class, reading->value);
        if (!g_str_equal(name, reading->event) || !value)
            continue;
        closure.handle = event_class_number(class, reading->handle);
        closure.tile = event_class_number(class, reading->tile);
        closure.values[closure.count].reading = reading;
        closure.values[closure.count].field = event_class_number(class, reading->value);
        closure.values[closure.count++].is_real = value->kind == FIELD_REAL;
    }
    return closure.count ? call_bind_with(saved->loader, on_sample, &closure, sizeof closure)
                         : (Binding){0};
}

/* The end of the last window is not saved. Frequencies, which are stamped when they are read, tell
 * it; without them it is taken to be as long as the one before. */
static void end_last_window(Saved *saved, SavedSeries *series)
{
    int64_t rest_ns = saved->last_sample_ns - series->sampled_ns;
    if (rest_ns < series->window_ns / 10 || rest_ns / 2 > series->window_ns)
        rest_ns = series->window_ns;
    if (rest_ns == 0 || series->counter.id.kind == COUNTER_FREQUENCY ||
        !saved_cover(saved, (uint64_t)series->sampled_ns, (uint64_t)rest_ns))
        return;
    if (series->counter.id.kind == COUNTER_ENERGY)
        read_energy(series, series->sampled_ns + rest_ns);
    else
        counter_read_level(&series->counter, series->sampled_ns + rest_ns, -1);
}

void saved_finish_samples(Saved *saved)
{
    HostFacts *facts = saved->facts;
    FOR_EACH (counter, facts->counters)
        if (counter->id.kind == COUNTER_CXI && counter->windows.length > 0)
            counter->windows.at[0].start_ns = MIN(counter->windows.at[0].start_ns, saved->begin_ns);
    FOR_EACH (series, saved->series) {
        CounterId *id = &series->counter.id;
        const SampledCard *card = &saved->cards.at[id->device];
        id->device = card->device;
        id->tile = card->is_divided ? id->tile : WHOLE_CARD;
        if (facts_place(facts, id->device, id->tile) == NO_INDEX)
            continue;
        end_last_window(saved, series);
        uint32_t added = facts_add_counter(facts, *id);
        facts->counters.at[added] = series->counter;
        series->counter = (Counter){0};
    }
}
