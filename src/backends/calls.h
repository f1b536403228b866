/* calls.h: API calls, which are NAME_entry and then NAME_exit on one thread.
 * A back end that needs more of a call puts a Call first in its own closure, and calls call_enter()
 * or call_leave() from its handler. */
#pragma once
#include "backends/backend.h"

typedef enum { NOT_A_CALL, CALL_ENTRY, CALL_EXIT } CallEdge;

typedef struct {
    Source source;
    uint32_t function;
    CallEdge edge;
    Field result;
    int32_t benign_result;
} Call;

/* Fills `call` for an event named `name`, unless that is no entry or exit. */
CallEdge call_describe(Call *call, Loader *loader, const Backend *backend, const EventClass *class,
                       const char *name);

/* Returns the field of an exit that holds its status, if it has one. */
Field call_status_field(const Backend *backend, const EventClass *class, const char *name);

/* The name of the function, without its suffix. */
static inline const char *call_name(const Call *call)
{
    return call->source.recorder->profile->functions.at[call->function].name;
}

/* Binds a described call of which nothing more is needed. */
Binding call_bind(Loader *loader, const Call *call);

/* The same for a closure of `size` bytes that begins with a Call, which it copies. */
Binding call_bind_with(Loader *loader, EventHandler handler, const void *closure, size_t size);

static ALWAYS_INLINE Frame *call_enter(const Call *call, Track *track, const Event *event)
{
    return recorder_enter(call->source.recorder, track, call->function, call_token(call->function),
                          event->time_ns);
}

static ALWAYS_INLINE bool call_failed(const Call *call, const Event *exit)
{
    int32_t result = (int32_t)event_u64(exit, call->result);
    return result != 0 && result != call->benign_result;
}

/* Returns the frame that this exit is about to end, or NULL if the call failed or has no entry. */
static ALWAYS_INLINE Frame *call_succeeding(const Call *call, const Track *track, const Event *exit)
{
    return call_failed(call, exit) ? NULL : track_find(track, call_token(call->function));
}

static ALWAYS_INLINE void call_leave(const Call *call, Track *track, const Event *exit)
{
    recorder_leave(call->source.recorder, track, call_token(call->function), exit->time_ns,
                   (int32_t)event_u64(exit, call->result), call_failed(call, exit));
}

/* Binds an entry that keeps up to FRAME_ARGUMENTS number fields in its frame's `arguments`, in
 * order. `names` ends with NULL. */
Binding call_bind_keeping(Loader *loader, const Call *call, const EventClass *class,
                          const char *const *names);
