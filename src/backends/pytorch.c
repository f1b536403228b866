/* pytorch.c: PyTorch operators, which are phases. */
#include "backends/rules.h"

extern const Backend pytorch_backend;

typedef struct {
    Loader *loader;
    const char *backend;
} PyTorch;

static uint32_t operator_of(const RuleClass *class, const Event *event)
{
    const PyTorch *pytorch = class->state;
    Bytes name = event_text(event, class->fields[0]);
    Bytes overload = event_text(event, class->fields[1]);
    if (overload.size > 0)
        return loader_phase(pytorch->loader, pytorch->backend, name, '.', overload);
    return recorder_function(pytorch->loader->recorder, KIND_HOST, pytorch->backend,
                             (const char *)name.data, name.size, ROLE_PHASE);
}

static void on_entry(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    uint32_t function = operator_of(class, event);
    recorder_enter(class->call.source.recorder, rule_track(class, event), function,
                   call_token(function), event->time_ns);
}

static void on_exit_event(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    recorder_leave(class->call.source.recorder, rule_track(class, event),
                   call_token(operator_of(class, event)), event->time_ns, 0, false);
}

static const EventRule rules[] = {
    {"op_entry", on_entry, {"name[]", "overload_name[]"}},
    {"op_exit", on_exit_event, {"name[]", "overload_name[]"}},
    {0},
};

static Binding bind(void *state, Loader *loader, const EventClass *class, const char *name)
{
    *(PyTorch *)state = (PyTorch){loader, g_intern_string(pytorch_backend.name)};
    return rules_bind(rules, state, &(Call){0}, loader, class, name);
}

const Backend pytorch_backend = {
    .name = "pytorch",
    .saved_id = 10,
    .level = 6,
    .providers = (const char *const[]){"lttng_ust_pytorch", NULL},
    .call_roles = (const RoleRule[]){{"*", ROLE_PHASE}, {0}},
    .state_size = sizeof(PyTorch),
    .bind = bind,
};
