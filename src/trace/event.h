/* event.h: an event as every reader presents it.
 * An event is a few runs of bytes ("parts"). A Field says where a value lies in them, so a back end
 * looks fields up once per class, and per event decodes only what it reads. */
#pragma once
#include "base/common.h"

enum { EVENT_MAX_PARTS = 128 };

typedef struct {
    const uint8_t *data; /* At least 8 readable bytes follow the end. */
    size_t size;
} Bytes;

typedef struct {
    int64_t time_ns; /* Since the epoch; 0 in a trace without a clock. */
    Bytes parts[EVENT_MAX_PARTS];
} Event;

/* A zeroed Field is one that the class lacks: it reads as 0, or as no bytes. */
typedef struct {
    uint64_t mask;   /* Of a scalar's bits. */
    uint32_t offset; /* In its part. */
    uint16_t part;
    uint8_t width; /* Bytes of a scalar, or of one element. */
    bool is_run;   /* A string or an array: the whole of its part. */
} Field;

typedef enum {
    FIELD_UNSIGNED,
    FIELD_SIGNED,
    FIELD_REAL,
    FIELD_STRING,
    FIELD_BYTES, /* A struct or text, whether declared as text, as an array of bytes or as a BLOB.
                  */
    FIELD_ARRAY,
} FieldKind;

typedef struct {
    const char *name;
    FieldKind kind;
    FieldKind element_kind; /* Of an array; else the same as `kind`. */
    bool is_hex, is_big_endian, is_context;
    Field place;
} FieldInfo;

/* The fields are those of the context, then those of the payload. Lives as long as the read. */
typedef struct {
    const char *name; /* "PROVIDER:EVENT" */
    const FieldInfo *fields;
    size_t field_count;
    bool *wanted; /* By field, for a reader that must copy values; else NULL. */
} EventClass;

/* Returns NULL if the class has no such field. A payload field hides one of the context. */
const FieldInfo *event_class_find(const EventClass *class, const char *name);

/* These ask for a field. One that is missing, or of another kind, comes back zeroed. */
Field event_class_number(const EventClass *class, const char *name);
Field event_class_run(const EventClass *class, const char *name);
Field event_class_want(const EventClass *class, const FieldInfo *field);

static inline bool field_exists(Field field)
{
    return field.width != 0;
}

static ALWAYS_INLINE uint64_t load_u64(const uint8_t *at)
{
    uint64_t value = 0;
    memcpy(&value, at, sizeof value);
    return GUINT64_FROM_LE(value);
}

static inline uint64_t mask_of_width(unsigned bytes)
{
    return bytes >= 8 ? UINT64_MAX : (UINT64_C(1) << bytes * 8) - 1;
}

static ALWAYS_INLINE int64_t sign_extend(uint64_t value, uint64_t mask)
{
    uint64_t sign = mask ^ mask >> 1;
    return (int64_t)((value ^ sign) - sign);
}

static ALWAYS_INLINE uint64_t event_u64(const Event *event, Field field)
{
    return load_u64(event->parts[field.part].data + field.offset) & field.mask;
}

static ALWAYS_INLINE int64_t event_i64(const Event *event, Field field)
{
    return sign_extend(event_u64(event, field), field.mask);
}

/* Takes the bits of a float (`width` 4) or of a double. */
double real_from_bits(uint64_t bits, unsigned width);

static inline double event_real(const Event *event, Field field)
{
    return real_from_bits(event_u64(event, field), field.width);
}

/* The bytes of an array, or of a string without its zero. Valid during the handler only. */
static ALWAYS_INLINE Bytes event_bytes(const Event *event, Field field)
{
    return (Bytes){event->parts[field.part].data, field.is_run ? event->parts[field.part].size : 0};
}

/* The same, up to the first zero byte. */
static inline Bytes event_text(const Event *event, Field field)
{
    Bytes bytes = event_bytes(event, field);
    bytes.size = strnlen((const char *)bytes.data, bytes.size);
    return bytes;
}

/* Copies the start of a recorded struct. Returns false if the field is too short for it. */
static inline bool event_struct(const Event *event, Field field, void *into, size_t size)
{
    Bytes bytes = event_bytes(event, field);
    if (bytes.size >= size)
        memcpy(into, bytes.data, size);
    return bytes.size >= size;
}

static inline size_t event_length(const Event *event, Field array)
{
    return array.width ? event_bytes(event, array).size / array.width : 0;
}

static inline uint64_t event_element(const Event *event, Field array, size_t index)
{
    return load_u64(event->parts[array.part].data + index * array.width) &
           mask_of_width(array.width);
}

typedef void (*EventHandler)(void *closure, const Event *event);

/* What to do with the events of one class. With no handler they are skipped. */
typedef struct {
    EventHandler handler;
    void *closure;
} Binding;
