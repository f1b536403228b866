/* rules.h: binds event classes from a table, for back ends that follow objects through calls. */
#pragma once
#include "backends/calls.h"

enum { RULE_FIELDS = 9 };

/* `fields` fill those of the closure, as event_class_field() finds them. An entry with no handler
 * keeps its fields as the arguments of its frame. A table ends with a NULL pattern. */
typedef struct {
    const char *pattern; /* A glob for the event's name. */
    EventHandler handler;
    const char *fields[RULE_FIELDS + 1];
    uint32_t variant; /* For rules that share a handler. */
} EventRule;

/* The closure of a rule's handler. Of an event that is no call, only `call.source` is set. */
typedef struct {
    Call call;
    void *state;
    Field fields[RULE_FIELDS];
    uint32_t variant;
} RuleClass;

/* Asks for a number, or for an array, a string or a struct if `name` ends in []. */
Field event_class_field(const EventClass *class, const char *name);

/* Binds by the first rule that matches `name`. Returns no handler if none does. */
Binding rules_bind(const EventRule *rules, void *state, const Call *call, Loader *loader,
                   const EventClass *class, const char *name);

static ALWAYS_INLINE Track *rule_track(const RuleClass *class, const Event *event)
{
    return source_track(&class->call.source, event);
}

static ALWAYS_INLINE uint64_t rule_number(const RuleClass *class, const Event *event, size_t field)
{
    return event_u64(event, class->fields[field]);
}

/* What a successful call does to a back end's objects. `kept` are the arguments of its entry. */
typedef void (*CallEffect)(const RuleClass *class, const Track *track, const uint64_t *kept,
                           const Event *exit);

void rule_leave(const RuleClass *class, const Event *exit, CallEffect effect);

/* Defines the handler of an exit, and begins the definition of its CallEffect. */
#define ON_CALL_SUCCESS(handler)                                                     \
    static void handler##_effect(const RuleClass *, const Track *, const uint64_t *, \
                                 const Event *);                                     \
    static void handler(void *closure, const Event *event)                           \
    {                                                                                \
        rule_leave(closure, event, handler##_effect);                                \
    }                                                                                \
    static void handler##_effect(const RuleClass *class, const Track *track,         \
                                 const uint64_t *kept G_GNUC_UNUSED,                 \
                                 const Event *exit G_GNUC_UNUSED)

/* From the handles of each process to indices. A zeroed map is empty. */
typedef VECTOR(IdMap) HandleMap;

/* Returns NO_INDEX for a handle that is not there. */
static ALWAYS_INLINE uint32_t handle_get(const HandleMap *map, uint32_t process, uint64_t handle)
{
    /* Values are stored plus one, so that NO_INDEX is one too. */
    uint32_t stored = process < map->length ? id_map_get(&map->at[process], handle) : NO_INDEX;
    return stored == NO_INDEX ? NO_INDEX : stored - 1;
}

/* NO_INDEX as the value forgets the handle. */
void handle_set(HandleMap *map, uint32_t process, uint64_t handle, uint32_t value);
void handle_map_clear(HandleMap *map);
