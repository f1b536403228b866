/* cxi.c: the cumulative counters of Slingshot network cards. */
#include "backends/cxi.h"

#include "backends/calls.h"

typedef struct {
    IdMap *index;
    HostFacts *facts;
    CxiFields fields;
} CxiClass;

CxiFields cxi_fields(const EventClass *class)
{
    return (CxiFields){event_class_number(class, "vpid"), event_class_run(class, "interface_name"),
                       event_class_run(class, "counter"), event_class_number(class, "value")};
}

static bool reads(const char *label, Bytes text)
{
    return strncmp(label, (const char *)text.data, text.size) == 0 && label[text.size] == '\0';
}

Counter *cxi_counter(IdMap *index, HostFacts *facts, const CxiFields *fields, const Event *event)
{
    Bytes interface = event_text(event, fields->interface);
    Bytes name = event_text(event, fields->counter);
    uint64_t key = id_from_bytes(
        name.data, name.size,
        id_from_bytes(interface.data, interface.size, event_u64(event, fields->sampler)));
    for (uint32_t found; (found = id_map_get(index, key)) != NO_INDEX; key++) {
        Counter *counter = &facts->counters.at[found];
        if (reads(counter->id.labels[0], interface) && reads(counter->id.labels[1], name))
            return counter;
    }
    uint32_t added =
        facts_add_counter(facts, (CounterId){COUNTER_CXI,
                                             NO_INDEX,
                                             WHOLE_CARD,
                                             {event_interned_text(event, fields->interface),
                                              event_interned_text(event, fields->counter)}});
    id_map_set(index, key, added);
    return &facts->counters.at[added];
}

static void on_sample(void *closure, const Event *event)
{
    const CxiClass *class = closure;
    counter_read_amount(cxi_counter(class->index, class->facts, &class->fields, event),
                        event->time_ns, event_u64(event, class->fields.value));
}

static Binding bind(void *state, Loader *loader, const EventClass *class, const char *name)
{
    if (!g_str_equal(name, "cxi"))
        return (Binding){0};
    const CxiClass closure = {state, &loader->profile->facts, cxi_fields(class)};
    closure.facts->recorded |= RECORDED_TIMES | RECORDED_NESTING;
    return call_bind_with(loader, on_sample, &closure, sizeof closure);
}

static void clear(void *state)
{
    id_map_clear(state);
}

const Backend cxi_backend = {
    .name = "cxi",
    .saved_id = 8,
    .level = 4,
    .providers = (const char *const[]){"lttng_ust_cxi_sampling", NULL},
    .only_samples = true,
    .state_size = sizeof(IdMap),
    .bind = bind,
    .clear = clear,
};
