/* powercap.c: the events that thapi-sample has beyond THAPI's: the energy of CPUs from the
 * kernel's powercap tree, and whether the sampling reached its end. */
#include "backends/backend.h"

typedef struct {
    HostFacts *facts;
    IdMap counters; /* By process and zone. */
    int64_t unfinished_samplers;
} Powercap;

typedef struct {
    Powercap *powercap;
    Field pid, zone, package, domain, energy_uj, counters_lost;
} PowercapClass;

static uint64_t key_of(const PowercapClass *class, const Event *event)
{
    return id_pair((uint32_t)event_u64(event, class->pid), (uint32_t)event_u64(event, class->zone));
}

static const char *label_of(const Event *event, Field field)
{
    Bytes text = event_text(event, field);
    g_autofree char *label = g_strndup((const char *)text.data, text.size);
    return g_intern_string(label);
}

static void on_zone(void *closure, const Event *event)
{
    const PowercapClass *class = closure;
    CounterId id = {COUNTER_CPU_ENERGY,
                    NO_INDEX,
                    WHOLE_CARD,
                    {label_of(event, class->package), label_of(event, class->domain)}};
    id_map_set(&class->powercap->counters, key_of(class, event),
               facts_add_counter(class->powercap->facts, id));
}

/* The sampler has undone the counter's wraps. */
static void on_energy(void *closure, const Event *event)
{
    const PowercapClass *class = closure;
    uint32_t index = id_map_get(&class->powercap->counters, key_of(class, event));
    if (index != NO_INDEX)
        counter_read_amount(&class->powercap->facts->counters.at[index], event->time_ns,
                            event_u64(event, class->energy_uj));
}

static void on_begin(void *closure, const Event *event G_GNUC_UNUSED)
{
    const PowercapClass *class = closure;
    class->powercap->unfinished_samplers++;
}

static void on_end(void *closure, const Event *event)
{
    const PowercapClass *class = closure;
    class->powercap->unfinished_samplers -= event_u64(event, class->counters_lost) == 0;
}

static const struct {
    const char *event;
    EventHandler handler;
} rules[] = {
    {"begin", on_begin}, {"cpu_zone", on_zone}, {"cpu_energy", on_energy}, {"end", on_end}};

static Binding bind(void *state, Loader *loader, const EventClass *class, const char *name)
{
    Powercap *powercap = state;
    powercap->facts = &loader->profile->facts;
    powercap->facts->recorded |= RECORDED_TIMES | RECORDED_NESTING;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (g_str_equal(name, rules[i].event)) {
            PowercapClass *closure = loader_new(loader, PowercapClass);
            *closure = (PowercapClass){powercap,
                                       event_class_number(class, "vpid"),
                                       event_class_number(class, "zone"),
                                       event_class_run(class, "package"),
                                       event_class_run(class, "domain"),
                                       event_class_number(class, "energy_uj"),
                                       event_class_number(class, "counters_lost")};
            return (Binding){rules[i].handler, closure};
        }
    }
    return (Binding){0};
}

static void finish(void *state, Loader *loader G_GNUC_UNUSED)
{
    const Powercap *powercap = state;
    Losses *losses = &powercap->facts->losses;
    if (powercap->unfinished_samplers > 0 && losses->of[LOSS_SAMPLER_STOPPED].count == 0)
        losses_add(losses, LOSS_SAMPLER_STOPPED, 1, powercap->facts->name);
}

static void clear(void *state)
{
    Powercap *powercap = state;
    id_map_clear(&powercap->counters);
}

const Backend powercap_backend = {
    .name = "sampling",
    .providers = (const char *const[]){"thapi_sample", NULL},
    .only_samples = true,
    .state_size = sizeof(Powercap),
    .bind = bind,
    .finish = finish,
    .clear = clear,
};
