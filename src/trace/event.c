#include "trace/event.h"

const FieldInfo *event_class_find(const EventClass *class, const char *name)
{
    for (size_t i = class->field_count; i-- > 0;)
        if (g_str_equal(class->fields[i].name, name))
            return &class->fields[i];
    return NULL;
}

Field event_class_want(const EventClass *class, const FieldInfo *field)
{
    if (class->wanted)
        class->wanted[field - class->fields] = true;
    return field->place;
}

static Field want_by_name(const EventClass *class, const char *name, bool is_run)
{
    const FieldInfo *field = event_class_find(class, name);
    if (!field || field->place.is_run != is_run || field->is_big_endian)
        return (Field){0};
    return event_class_want(class, field);
}

Field event_class_number(const EventClass *class, const char *name)
{
    return want_by_name(class, name, false);
}

Field event_class_run(const EventClass *class, const char *name)
{
    return want_by_name(class, name, true);
}

double real_from_bits(uint64_t bits, unsigned width)
{
    union {
        uint32_t bits;
        float value;
    } narrow = {.bits = (uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } wide = {.bits = bits};
    return width == sizeof(float) ? narrow.value : wide.value;
}
