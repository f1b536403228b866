#include "trace/babeltrace-fields.h"

#include "base/bounds.h"

enum { SCOPE_COUNT = 3, SLACK_BYTES = 8 };

/* The way from an event to a field: the scope, then a member of each struct. */
typedef struct {
    unsigned scope, depth;
    uint32_t members[MAX_METADATA_NESTING];
} Route;

/* Scalars take 8 bytes each of part 0. Each string or array is a part of its own. */
struct Translation {
    EventClass class;
    Binding binding;
    VECTOR(FieldInfo) fields;
    VECTOR(Route) routes;
    GStringChunk *names;
    GString *parts[EVENT_MAX_PARTS];
    uint16_t part_count;
};

static bool describe_scalar(const bt_field_class *class, FieldInfo *field)
{
    bt_field_class_type type = bt_field_class_get_type(class);
    if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_REAL)) {
        field->element_kind = FIELD_REAL;
        field->place.width = type == BT_FIELD_CLASS_TYPE_SINGLE_PRECISION_REAL ? 4 : 8;
        return true;
    }
    if (!bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_INTEGER))
        return false;
    field->element_kind = bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER)
                              ? FIELD_SIGNED
                              : FIELD_UNSIGNED;
    field->is_hex = bt_field_class_integer_get_preferred_display_base(class) ==
                    BT_FIELD_CLASS_INTEGER_PREFERRED_DISPLAY_BASE_HEXADECIMAL;
    field->place.width = (uint8_t)((bt_field_class_integer_get_field_value_range(class) + 7) / 8);
    return true;
}

/* Returns false for a field that no back end could use, such as a variant. */
static bool describe(Translation *translation, const bt_field_class *class, FieldInfo *field)
{
    bt_field_class_type type = bt_field_class_get_type(class);
    if (describe_scalar(class, field)) {
        field->kind = field->element_kind;
        field->place.mask = mask_of_width(field->place.width);
        field->place.offset = (uint32_t)(translation->fields.length * sizeof(uint64_t));
        return true;
    }
    if (translation->part_count == EVENT_MAX_PARTS)
        return false;
    if (type == BT_FIELD_CLASS_TYPE_STRING) {
        field->kind = field->element_kind = FIELD_STRING;
        field->place.width = 1;
    } else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ARRAY) &&
               describe_scalar(bt_field_class_array_borrow_element_field_class_const(class),
                               field)) {
        field->kind = field->place.width == 1 ? FIELD_BYTES : FIELD_ARRAY;
    } else {
        return false;
    }
    field->place.is_run = true;
    field->place.part = translation->part_count++;
    return true;
}

static void add_members(Translation *translation, const bt_field_class *structure,
                        const char *prefix, Route route)
{
    for (uint32_t i = 0; structure && i < bt_field_class_structure_get_member_count(structure);
         i++) {
        const bt_field_class_structure_member *member =
            bt_field_class_structure_borrow_member_by_index_const(structure, i);
        const bt_field_class *class =
            bt_field_class_structure_member_borrow_field_class_const(member);
        g_autofree char *name = g_strconcat(prefix, *prefix ? "." : "",
                                            bt_field_class_structure_member_get_name(member), NULL);
        Route inner = route;
        inner.members[inner.depth++] = i;
        FieldInfo field = {.is_context = route.scope + 1 < SCOPE_COUNT};
        if (bt_field_class_get_type(class) == BT_FIELD_CLASS_TYPE_STRUCTURE) {
            if (inner.depth < MAX_METADATA_NESTING)
                add_members(translation, class, name, inner);
        } else if (describe(translation, class, &field)) {
            field.name = g_string_chunk_insert(translation->names, name);
            vector_push(translation->fields, field);
            vector_push(translation->routes, inner);
        }
    }
}

Translation *translation_new(const bt_event_class *class, const EventSink *sink)
{
    const bt_field_class *scopes[SCOPE_COUNT] = {
        bt_stream_class_borrow_event_common_context_field_class_const(
            bt_event_class_borrow_stream_class_const(class)),
        bt_event_class_borrow_specific_context_field_class_const(class),
        bt_event_class_borrow_payload_field_class_const(class),
    };
    Translation *translation = g_new0(Translation, 1);
    translation->names = g_string_chunk_new(128);
    translation->part_count = 1;
    for (unsigned scope = 0; scope < SCOPE_COUNT; scope++)
        add_members(translation, scopes[scope], "", (Route){.scope = scope});
    size_t count = translation->fields.length;
    for (uint16_t part = 0; part < translation->part_count; part++)
        translation->parts[part] =
            g_string_sized_new(part ? SLACK_BYTES : (count + 1) * sizeof(uint64_t));
    const char *name = bt_event_class_get_name(class);
    translation->class =
        (EventClass){name ? name : "", translation->fields.at, count, g_new0(bool, count)};
    translation->binding = sink->bind(sink->data, &translation->class);
    return translation;
}

void translation_free(Translation *translation)
{
    for (uint16_t part = 0; part < translation->part_count; part++)
        g_string_free(translation->parts[part], TRUE);
    g_free(translation->class.wanted);
    g_string_chunk_free(translation->names);
    vector_free(translation->fields);
    vector_free(translation->routes);
    g_free(translation);
}

/* Writes 8 bytes, of which the field's width count. */
static void store_scalar(char *into, const bt_field *source, const FieldInfo *field)
{
    union {
        uint64_t bits;
        uint32_t narrow_bits;
        float narrow;
        double wide;
    } value = {0};
    if (field->element_kind == FIELD_SIGNED)
        value.bits = (uint64_t)bt_field_integer_signed_get_value(source);
    else if (field->element_kind == FIELD_UNSIGNED)
        value.bits = bt_field_integer_unsigned_get_value(source);
    else if (field->place.width == sizeof(float))
        value.narrow = bt_field_real_single_precision_get_value(source);
    else
        value.wide = bt_field_real_double_precision_get_value(source);
    memcpy(into, &value, sizeof value);
}

static Bytes copy_run(GString *part, const bt_field *source, const FieldInfo *field)
{
    bool is_string = field->kind == FIELD_STRING;
    size_t length =
        is_string ? bt_field_string_get_length(source) : bt_field_array_get_length(source);
    size_t size = length * field->place.width;
    g_string_set_size(part, size + SLACK_BYTES);
    if (is_string && length > 0)
        memcpy(part->str, bt_field_string_get_value(source), length);
    for (size_t i = 0; !is_string && i < length; i++)
        store_scalar(part->str + i * field->place.width,
                     bt_field_array_borrow_element_field_by_index_const(source, i), field);
    return (Bytes){(const uint8_t *)part->str, size};
}

void translation_deliver(Translation *translation, const bt_event *source, int64_t time_ns)
{
    if (!translation->binding.handler)
        return;
    const bt_field *scopes[SCOPE_COUNT] = {
        bt_event_borrow_common_context_field_const(source),
        bt_event_borrow_specific_context_field_const(source),
        bt_event_borrow_payload_field_const(source),
    };
    Event event;
    event.time_ns = time_ns;
    event.parts[0].data = (const uint8_t *)translation->parts[0]->str;
    for (size_t i = 0; i < translation->fields.length; i++) {
        if (!translation->class.wanted[i])
            continue;
        const FieldInfo *field = &translation->fields.at[i];
        const Route *route = &translation->routes.at[i];
        const bt_field *value = scopes[route->scope];
        for (unsigned step = 0; step < route->depth; step++)
            value =
                bt_field_structure_borrow_member_field_by_index_const(value, route->members[step]);
        if (field->place.is_run)
            event.parts[field->place.part] =
                copy_run(translation->parts[field->place.part], value, field);
        else
            store_scalar(translation->parts[0]->str + field->place.offset, value, field);
    }
    translation->binding.handler(translation->binding.closure, &event);
}
