/* layout.h: the types of an event or a packet header, compiled into the few steps that find its
 * end and its parts. */
#pragma once
#include "trace/description.h"
#include "trace/event.h"

typedef enum { STEP_FIXED, STEP_STRING, STEP_SEQUENCE } StepKind;

/* Step n finds part n. */
typedef struct {
    StepKind kind;
    uint32_t size;       /* Of the part, or of one element of a sequence. */
    uint32_t align_mask; /* The alignment in bytes, less one. */
    Field length;        /* Of a sequence. */
} Step;

typedef struct {
    VECTOR(Step) steps; /* The first is fixed and unaligned. */
    VECTOR(FieldInfo) fields;
    GStringChunk *names;
    bool is_shared; /* Kept for later hosts, so layout_free() leaves it. */
} Layout;

/* Compiles structs that follow one another; a NULL one is empty. The last is the payload.
 * Fails with ERROR_UNSUPPORTED for a feature of CTF that it lacks. */
Layout *layout_compile(const Type *const *structs, size_t count, GError **error);

/* The same for an event class. Hosts whose metadata is alike share the result. */
Layout *layout_of_event(Description *description, const StreamClass *stream,
                        const EventDeclaration *event, GError **error);

void layout_free(Layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

static inline EventClass layout_class(const Layout *layout, const char *name)
{
    return (EventClass){
        .name = name, .fields = layout->fields.at, .field_count = layout->fields.length};
}

/* Finds the parts from step 1 on, which begins `at`. Returns their end, or NULL if that is past
 * `limit`. `origin` is the address that the packet's first byte has, or would have. */
static ALWAYS_INLINE const uint8_t *layout_measure_rest(const Step *steps, size_t count,
                                                        const uint8_t *at, const uint8_t *limit,
                                                        uintptr_t origin, Event *event)
{
    for (size_t i = 1; i < count; i++) {
        const Step *step = &steps[i];
        size_t room = (size_t)(limit - at);
        if (G_UNLIKELY(step->align_mask)) {
            size_t padding = (origin - (uintptr_t)at) & step->align_mask;
            if (padding > room)
                return NULL;
            at += padding;
            room -= padding;
        }
        size_t size = step->size;
        if (step->kind == STEP_SEQUENCE &&
            __builtin_mul_overflow(event_u64(event, step->length), size, &size))
            return NULL;
        if (step->kind == STEP_STRING)
            size = strnlen((const char *)at, room);
        size_t taken = size + (step->kind == STEP_STRING);
        if (G_UNLIKELY(taken > room))
            return NULL;
        event->parts[i] = (Bytes){at, size};
        at += taken;
    }
    return at;
}

/* The same from the start. */
static inline const uint8_t *layout_measure(const Layout *layout, const uint8_t *at,
                                            const uint8_t *limit, uintptr_t origin, Event *event)
{
    if (layout->steps.at[0].size > (size_t)(limit - at))
        return NULL;
    event->parts[0].data = at;
    return layout_measure_rest(layout->steps.at, layout->steps.length,
                               at + layout->steps.at[0].size, limit, origin, event);
}

/* The forms of event header that LTTng and babeltrace2 write. */
typedef enum {
    HEADER_PLAIN,   /* An id and a timestamp, each of whole bytes, and each optional. */
    HEADER_COMPACT, /* 5 bits of id and 27 of time; id 31 means that 32 and 64 bits follow. */
    HEADER_LARGE,   /* 16 bits of id and 32 of time; id 65535 likewise. */
} HeaderKind;

typedef struct {
    HeaderKind kind;
    unsigned id_bytes, time_bytes; /* Of a plain header. */
} HeaderForm;

bool header_form_compile(const Type *header, HeaderForm *form, GError **error);

/* Sets ERROR_UNSUPPORTED, naming the feature. Returns false. */
bool fail_as_unsupported(GError **error, const char *feature);
