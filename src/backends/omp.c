/* omp.c: OpenMP, through OMPT callbacks. One event both begins and ends a frame. */
#include "backends/calls.h"

extern const Backend omp_backend;

enum { SCOPE_BEGINS = 1, SCOPE_ENDS = 2, KIND_LIMIT = 21 };

/* A frame is named after its callback and, for these, its kind. */
static const struct {
    const char *callback, *field;
    const char *names[KIND_LIMIT];
} kinds[] = {
    {"ompt_callback_target_data_op",
     "optype",
     {[1] = "alloc",
      "transfer_to_device",
      "transfer_from_device",
      "delete",
      "associate",
      "disassociate",
      [17] = "alloc_async",
      "transfer_to_device_async",
      "transfer_from_device_async",
      "delete_async"}},
    {"ompt_callback_target",
     "kind",
     {[1] = "target",
      "enter_data",
      "exit_data",
      "update",
      [9] = "nowait",
      "enter_data_nowait",
      "exit_data_nowait",
      "update_nowait"}},
    {"ompt_callback_",
     "kind",
     {[1] = "barrier",
      "barrier_implicit",
      "barrier_explicit",
      "barrier_implementation",
      "taskwait",
      "taskgroup",
      "reduction",
      "barrier_implicit_workshare",
      "barrier_implicit_parallel",
      "barrier_teams"}},
};

typedef struct {
    Source source;
    Field endpoint, kind, bytes;
    /* By kind; 0 stands for any that we do not know. */
    uint32_t functions[KIND_LIMIT];
    unsigned counts[KIND_LIMIT];
} Callback;

static void on_callback(void *closure, const Event *event)
{
    const Callback *callback = closure;
    Recorder *recorder = callback->source.recorder;
    Track *track = source_track(&callback->source, event);
    uint64_t endpoint = event_u64(event, callback->endpoint);
    uint64_t kind = event_u64(event, callback->kind);
    kind = kind < KIND_LIMIT ? kind : 0;
    uint32_t function = callback->functions[kind];
    if (endpoint & SCOPE_BEGINS) {
        Frame *frame =
            recorder_enter(recorder, track, function, call_token(function), event->time_ns);
        frame->counts |= callback->counts[kind];
        frame->bytes = event_u64(event, callback->bytes);
    }
    if (endpoint & SCOPE_ENDS)
        recorder_leave(recorder, track, call_token(function), event->time_ns, 0, false);
}

static Binding bind(void *state G_GNUC_UNUSED, Loader *loader, const EventClass *class,
                    const char *name)
{
    Callback callback = {.source = loader_source(loader, class),
                         .endpoint = event_class_number(class, "endpoint"),
                         .bytes = event_class_number(class, "bytes")};
    if (!field_exists(callback.endpoint))
        return (Binding){0};
    const char *const *kind_names = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) && !kind_names; i++) {
        if (g_str_has_prefix(name, kinds[i].callback)) {
            callback.kind = event_class_number(class, kinds[i].field);
            kind_names = kinds[i].names;
        }
    }
    for (size_t kind = 0; kind < KIND_LIMIT; kind++) {
        const char *suffix = field_exists(callback.kind) ? kind_names[kind] : NULL;
        g_autofree char *full = g_strjoin(":", name, suffix, NULL);
        callback.functions[kind] =
            loader_function(loader, &omp_backend, KIND_HOST, full, strlen(full));
        if (field_exists(callback.bytes))
            callback.counts[kind] = backend_traffic_counts(&omp_backend, full);
    }
    return call_bind_with(loader, on_callback, &callback, sizeof callback);
}

const Backend omp_backend = {
    .name = "omp",
    .saved_id = 5,
    .level = 2,
    .providers = (const char *const[]){"lttng_ust_ompt", NULL},
    .call_roles = (const RoleRule[]){{"*_target_submit*", ROLE_SUBMIT},
                                     {"*:alloc*", ROLE_ALLOCATE},
                                     {"*:delete*", ROLE_ALLOCATE},
                                     /* These hold the program's own work. */
                                     {"*_implicit_task", ROLE_INSTRUMENTED},
                                     {"*_work", ROLE_INSTRUMENTED},
                                     {"*_masked", ROLE_INSTRUMENTED},
                                     {0}},
    .moves_nothing = (const char *const[]){"*:alloc*", "*:delete*", "*associate", NULL},
    .bind = bind,
};
