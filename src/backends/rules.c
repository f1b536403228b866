#include "backends/rules.h"

#include <fnmatch.h>

Field event_class_field(const EventClass *class, const char *name)
{
    if (!g_str_has_suffix(name, "[]"))
        return event_class_number(class, name);
    g_autofree char *bare = g_strndup(name, strlen(name) - strlen("[]"));
    return event_class_run(class, bare);
}

Binding rules_bind(const EventRule *rules, void *state, const Call *call, Loader *loader,
                   const EventClass *class, const char *name)
{
    const EventRule *rule = rules;
    while (rule->pattern && fnmatch(rule->pattern, name, 0) != 0)
        rule++;
    if (!rule->pattern)
        return (Binding){0};
    if (!rule->handler)
        return call_bind_keeping(loader, call, class, rule->fields);
    RuleClass closure = {.call = *call, .state = state, .variant = rule->variant};
    closure.call.source = loader_source(loader, class);
    for (size_t i = 0; rule->fields[i]; i++)
        closure.fields[i] = event_class_field(class, rule->fields[i]);
    return call_bind_with(loader, rule->handler, &closure, sizeof closure);
}

void rule_leave(const RuleClass *class, const Event *exit, CallEffect effect)
{
    Track *track = rule_track(class, exit);
    const Frame *frame = call_succeeding(&class->call, track, exit);
    if (frame)
        effect(class, track, frame->arguments, exit);
    call_leave(&class->call, track, exit);
}

void handle_set(HandleMap *map, uint32_t process, uint64_t handle, uint32_t value)
{
    vector_extend(*map, (size_t)process + 1);
    id_map_set(&map->at[process], handle, value + 1);
}

void handle_map_clear(HandleMap *map)
{
    FOR_EACH (handles, *map)
        id_map_clear(handles);
    vector_free(*map);
}
