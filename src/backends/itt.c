/* itt.c: the tasks and events by which a program names its phases through Intel's ITT. */
#include "backends/backend.h"

extern const Backend itt_backend;

typedef struct {
    Loader *loader;
    const char *backend;
    IdMap events;     /* (process, ITT's id) to function. */
    uint32_t starts;  /* Of events so far. */
    IdMap last_start; /* (thread, ITT's id) to the number of the start that is open, or 0. */
    bool found_marks;
} Itt;

typedef struct {
    Source source;
    Itt *itt;
    Field handle, domain_name, name;
} IttClass;

/* Tasks nest per domain, whose pointer is their token. Events get one that no pointer is. */
static uint64_t task_token(const IttClass *class, const Event *event)
{
    return event_u64(event, class->handle) | UINT64_C(1) << 62;
}

static uint64_t event_token(uint32_t id)
{
    return id_pair(UINT32_MAX - 1, id);
}

static uint32_t phase_named(Itt *itt, const char *name, size_t size)
{
    return recorder_function(itt->loader->recorder, KIND_HOST, itt->backend, name, size,
                             ROLE_PHASE);
}

static void on_task_begin(void *closure, const Event *event)
{
    const IttClass *class = closure;
    uint32_t function =
        loader_phase(class->itt->loader, class->itt->backend,
                     event_bytes(event, class->domain_name), ':', event_bytes(event, class->name));
    recorder_enter(class->source.recorder, source_track(&class->source, event), function,
                   task_token(class, event), event->time_ns);
}

static void on_task_end(void *closure, const Event *event)
{
    const IttClass *class = closure;
    recorder_leave(class->source.recorder, source_track(&class->source, event),
                   task_token(class, event), event->time_ns, 0, false);
}

static void on_event_create(void *closure, const Event *event)
{
    const IttClass *class = closure;
    Bytes name = event_text(event, class->name);
    uint64_t key = id_pair(source_track(&class->source, event)->process,
                           (uint32_t)event_u64(event, class->handle));
    id_map_set(&class->itt->events, key,
               phase_named(class->itt, (const char *)name.data, name.size));
}

static void note_mark(Itt *itt, uint32_t start)
{
    if (start != 0 && start != NO_INDEX) {
        id_map_set(&itt->loader->hindsight->marks, start, true);
        itt->found_marks = true;
    }
}

/* A start with no end is a mark, and nobody's parent. That shows only later, so the first reading
 * notes the marks, and a second treats them as such. */
static void on_event_start(void *closure, const Event *event)
{
    const IttClass *class = closure;
    Itt *itt = class->itt;
    Recorder *recorder = class->source.recorder;
    Track *track = source_track(&class->source, event);
    uint32_t id = (uint32_t)event_u64(event, class->handle);
    uint32_t function = id_map_get(&itt->events, id_pair(track->process, id));
    if (function == NO_INDEX) {
        g_autofree char *name = g_strdup_printf("event %" PRIu32, id);
        function = phase_named(itt, name, strlen(name));
    }
    uint32_t start = ++itt->starts;
    if (track_find(track, event_token(id))) {
        note_mark(itt, id_map_get(&itt->last_start, id_pair(track->thread, id)));
        recorder_leave(recorder, track, event_token(id), event->time_ns, 0, false);
    }
    recorder_enter(recorder, track, function, event_token(id), event->time_ns);
    bool is_mark = id_map_get(&itt->loader->hindsight->marks, start) != NO_INDEX;
    id_map_set(&itt->last_start, id_pair(track->thread, id), is_mark ? 0 : start);
    if (is_mark)
        recorder_leave(recorder, track, event_token(id), event->time_ns, 0, false);
}

static void on_event_end(void *closure, const Event *event)
{
    const IttClass *class = closure;
    Track *track = source_track(&class->source, event);
    uint32_t id = (uint32_t)event_u64(event, class->handle);
    id_map_set(&class->itt->last_start, id_pair(track->thread, id), 0);
    recorder_leave(class->source.recorder, track, event_token(id), event->time_ns, 0, false);
}

static Binding bind(void *state, Loader *loader, const EventClass *class, const char *name)
{
    static const struct {
        const char *event, *handle, *name;
        EventHandler handler;
    } rows[] = {
        {"__itt_task_begin", "domain", "name__strA_val", on_task_begin},
        {"__itt_task_end", "domain", "", on_task_end},
        {"__itt_event_create", "ittResult", "name_val", on_event_create},
        {"__itt_event_start", "event", "", on_event_start},
        {"__itt_event_end", "event", "", on_event_end},
    };
    Itt *itt = state;
    itt->loader = loader;
    itt->backend = g_intern_string(itt_backend.name);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (g_str_equal(name, rows[i].event)) {
            IttClass *closure = loader_new(loader, IttClass);
            *closure = (IttClass){
                loader_source(loader, class), itt, event_class_number(class, rows[i].handle),
                event_class_run(class, "domain__nameA_val"), event_class_run(class, rows[i].name)};
            return (Binding){rows[i].handler, closure};
        }
    }
    return (Binding){0};
}

static void finish(void *state, Loader *loader)
{
    Itt *itt = state;
    for (size_t i = 0; itt->last_start.slots && i <= itt->last_start.mask; i++)
        note_mark(itt, itt->last_start.slots[i].successor - 1);
    if (itt->found_marks)
        loader_read_again(loader);
}

static void clear(void *state)
{
    Itt *itt = state;
    id_map_clear(&itt->events);
    id_map_clear(&itt->last_start);
}

const Backend itt_backend = {
    .name = "itt",
    .saved_id = 9,
    .level = 5,
    .providers = (const char *const[]){"lttng_ust_itt", NULL},
    .call_roles = (const RoleRule[]){{"*", ROLE_PHASE}, {0}},
    .state_size = sizeof(Itt),
    .bind = bind,
    .finish = finish,
    .clear = clear,
};
