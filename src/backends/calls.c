#include "backends/calls.h"

typedef struct {
    Call call;
    Field arguments[FRAME_ARGUMENTS];
} KeepingCall;

/* Some functions return a pointer, a handle or a time in the field that otherwise holds a status.
 */
Field call_status_field(const Backend *backend, const EventClass *class, const char *name)
{
    if (g_str_has_suffix(name, "_c2f_exit") || strstr(name, "_toint_") ||
        strstr(name, "GetLastError_") || strstr(name, "PeekAtLastError_"))
        return (Field){0};
    for (size_t i = 0; i < G_N_ELEMENTS(backend->result_fields) && backend->result_fields[i]; i++) {
        const FieldInfo *field = event_class_find(class, backend->result_fields[i]);
        if (field && field->kind <= FIELD_SIGNED && field->place.width == sizeof(int32_t))
            return event_class_want(class, field);
    }
    return (Field){0};
}

CallEdge call_describe(Call *call, Loader *loader, const Backend *backend, const EventClass *class,
                       const char *name)
{
    CallEdge edge = g_str_has_suffix(name, "_entry")  ? CALL_ENTRY
                    : g_str_has_suffix(name, "_exit") ? CALL_EXIT
                                                      : NOT_A_CALL;
    if (edge == NOT_A_CALL)
        return edge;
    *call =
        (Call){.source = loader_source(loader, class),
               .function = loader_function(loader, backend, KIND_HOST, name,
                                           (size_t)(strrchr(name, '_') - name)),
               .edge = edge,
               .result = edge == CALL_EXIT ? call_status_field(backend, class, name) : (Field){0},
               .benign_result = backend->benign_result};
    return edge;
}

static void on_entry(void *closure, const Event *event)
{
    const Call *call = closure;
    call_enter(call, source_track(&call->source, event), event);
}

static void on_exit_event(void *closure, const Event *event)
{
    const Call *call = closure;
    call_leave(call, source_track(&call->source, event), event);
}

static void on_keeping_entry(void *closure, const Event *event)
{
    const KeepingCall *keeping = closure;
    Frame *frame = call_enter(&keeping->call, source_track(&keeping->call.source, event), event);
    for (size_t i = 0; i < FRAME_ARGUMENTS; i++)
        frame->arguments[i] = event_u64(event, keeping->arguments[i]);
}

Binding call_bind_with(Loader *loader, EventHandler handler, const void *closure, size_t size)
{
    return (Binding){handler, memcpy(loader_alloc(loader, size), closure, size)};
}

Binding call_bind(Loader *loader, const Call *call)
{
    return call_bind_with(loader, call->edge == CALL_ENTRY ? on_entry : on_exit_event, call,
                          sizeof *call);
}

Binding call_bind_keeping(Loader *loader, const Call *call, const EventClass *class,
                          const char *const *names)
{
    KeepingCall keeping = {.call = *call};
    for (size_t i = 0; i < FRAME_ARGUMENTS && names[i]; i++)
        keeping.arguments[i] = event_class_number(class, names[i]);
    return call_bind_with(loader, on_keeping_entry, &keeping, sizeof keeping);
}
