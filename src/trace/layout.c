#include "trace/layout.h"

#include "base/bounds.h"

#include <pthread.h>

enum { MOST_FIELDS = 4096, MOST_SHARED = 1 << 14, WIDEST_ALIGNMENT_BITS = 1 << 15 };

bool fail_as_unsupported(GError **error, const char *feature)
{
    return FAIL_WITH(error, ERROR_UNSUPPORTED,
                     _("the direct reader lacks a feature of this trace: %s"), feature);
}

static bool add_step(Layout *layout, Step step, GError **error)
{
    if (layout->steps.length >= EVENT_MAX_PARTS)
        return fail_as_unsupported(error, _("events with so many fields"));
    vector_push(layout->steps, step);
    return true;
}

static bool align_to(Layout *layout, uint64_t bits, GError **error)
{
    if (bits > WIDEST_ALIGNMENT_BITS || (bits & (bits - 1)) != 0)
        return FAIL(error, _("an alignment is out of range"));
    return bits <= 8 || add_step(layout, (Step){.align_mask = (uint32_t)bits / 8 - 1}, error);
}

static bool describe_scalar(const Type *type, FieldInfo *field, GError **error)
{
    if (type->kind != TYPE_INTEGER && type->kind != TYPE_REAL)
        return fail_as_unsupported(error, _("arrays of other things than numbers"));
    if (type->bits % 8 != 0 || type->bits == 0 || type->bits > 64)
        return fail_as_unsupported(error, _("bit fields"));
    if (type->kind == TYPE_REAL && type->bits != 32 && type->bits != 64)
        return fail_as_unsupported(error, _("floating-point numbers of unusual size"));
    field->element_kind = type->kind == TYPE_REAL ? FIELD_REAL
                          : type->is_signed       ? FIELD_SIGNED
                                                  : FIELD_UNSIGNED;
    field->is_hex = type->is_hex;
    field->is_big_endian = type->is_big_endian && type->bits > 8;
    field->place.width = (uint8_t)(type->bits / 8);
    return true;
}

static bool add_scalar(Layout *layout, const Type *type, FieldInfo *field, GError **error)
{
    if (!describe_scalar(type, field, error))
        return false;
    bool after_run = layout->fields.length > 0 && vector_last(layout->fields).place.is_run &&
                     vector_last(layout->fields).place.part == layout->steps.length - 1;
    if (after_run && !add_step(layout, (Step){0}, error))
        return false;
    field->kind = field->element_kind;
    field->place.mask = mask_of_width(field->place.width);
    field->place.offset = vector_last(layout->steps).size;
    vector_last(layout->steps).size += field->place.width;
    return true;
}

static bool add_array(Layout *layout, const Type *type, FieldInfo *field, GError **error)
{
    if (!describe_scalar(type->element, field, error))
        return false;
    if (type->element->align_bits > type->element->bits)
        return fail_as_unsupported(error, _("padding inside arrays"));
    field->kind = field->place.width == 1 ? FIELD_BYTES : FIELD_ARRAY;
    field->place.is_run = true;
    if (!type->length_name) {
        if (type->length > MAX_EVENT_BYTES)
            return FAIL(error, _("an array is too long"));
        return add_step(layout, (Step){.size = (uint32_t)type->length * field->place.width}, error);
    }
    EventClass so_far = layout_class(layout, "");
    Field length = event_class_number(&so_far, type->length_name);
    if (!field_exists(length))
        return fail_as_unsupported(error, _("a sequence whose length lies outside its event"));
    return add_step(
        layout, (Step){.kind = STEP_SEQUENCE, .size = field->place.width, .length = length}, error);
}

static bool add_field(Layout *layout, const Member *member, bool is_context, GError **error)
{
    const Type *type = member->type;
    FieldInfo field = {.name = g_string_chunk_insert(layout->names, member->name),
                       .is_context = is_context};
    if (layout->fields.length >= MOST_FIELDS)
        return fail_as_unsupported(error, _("events with so many fields"));
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_VARIANT || type->kind == TYPE_OTHER)
        return fail_as_unsupported(error, type->kind == TYPE_STRUCT    ? _("nested structures")
                                          : type->kind == TYPE_VARIANT ? _("variants")
                                                                       : type->feature);
    if (!align_to(layout, type->align_bits, error))
        return false;
    if (type->kind == TYPE_STRING) {
        field.kind = field.element_kind = FIELD_STRING;
        field.place = (Field){.width = 1, .is_run = true};
        if (!add_step(layout, (Step){.kind = STEP_STRING}, error))
            return false;
    } else if (!(type->kind == TYPE_ARRAY ? add_array : add_scalar)(layout, type, &field, error)) {
        return false;
    }
    field.place.part = (uint16_t)(layout->steps.length - 1);
    vector_push(layout->fields, field);
    return true;
}

Layout *layout_compile(const Type *const *structs, size_t count, GError **error)
{
    g_autoptr(Layout) layout = g_new0(Layout, 1);
    layout->names = g_string_chunk_new(128);
    vector_push(layout->steps, (Step){0});
    for (size_t i = 0; i < count; i++) {
        if (!structs[i])
            continue;
        if (!align_to(layout, structs[i]->align_bits, error))
            return NULL;
        for (const Member *member = structs[i]->members; member; member = member->next)
            if (!add_field(layout, member, i + 1 < count, error))
                return NULL;
    }
    return g_steal_pointer(&layout);
}

static Layout *find_or_compile(Description *description, const StreamClass *stream,
                               const EventDeclaration *event, GError **error)
{
    static GHashTable *shared; /* By the text that a layout was compiled from. */
    g_autofree char *key = g_strdup_printf("%" PRIx64 " %" PRIx64 " %.*s", description->digest,
                                           stream->id, (int)event->size, event->text);
    if (!shared)
        shared = g_hash_table_new(g_str_hash, g_str_equal);
    Layout *layout = g_hash_table_lookup(shared, key);
    if (layout)
        return layout;

    EventTypes types;
    if (!description_event_types(description, event, &types)) {
        g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("the metadata of %s is garbled"),
                    event->name);
        return NULL;
    }
    const Type *structs[] = {stream->event_context, types.context, types.payload};
    layout = layout_compile(structs, G_N_ELEMENTS(structs), error);
    if (layout && g_hash_table_size(shared) < MOST_SHARED) {
        layout->is_shared = true;
        g_hash_table_insert(shared, g_steal_pointer(&key), layout);
    }
    return layout;
}

Layout *layout_of_event(Description *description, const StreamClass *stream,
                        const EventDeclaration *event, GError **error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    Layout *layout = find_or_compile(description, stream, event, error);
    pthread_mutex_unlock(&lock);
    return layout;
}

void layout_free(Layout *layout)
{
    if (!layout || layout->is_shared)
        return;
    vector_free(layout->steps);
    vector_free(layout->fields);
    g_string_chunk_free(layout->names);
    g_free(layout);
}

/* Takes the next member if it is an unpadded little-endian integer of that name; returns its bits.
 */
static uint64_t take_integer(const Member **member, const char *name)
{
    const Type *type = *member ? (*member)->type : NULL;
    if (!type || type->kind != TYPE_INTEGER || type->is_big_endian || type->align_bits > 8 ||
        type->bits > 64 || !g_str_equal((*member)->name, name))
        return 0;
    *member = (*member)->next;
    return type->bits;
}

static bool is_option(const Member *option, uint64_t id_bits, uint64_t time_bits)
{
    const Member *member = option ? option->type->members : NULL;
    return take_integer(&member, "id") == id_bits &&
           take_integer(&member, "timestamp") == time_bits && !member;
}

bool header_form_compile(const Type *header, HeaderForm *form, GError **error)
{
    const Member *first = header ? header->members : NULL;
    const Member *member = first;
    uint64_t id_bits = take_integer(&member, "id");
    uint64_t time_bits = take_integer(&member, "timestamp");
    bool is_unpadded = !header || header->align_bits <= 8;
    if (is_unpadded && !member && id_bits % 8 == 0 && time_bits % 8 == 0) {
        *form = (HeaderForm){HEADER_PLAIN, (unsigned)id_bits / 8, (unsigned)time_bits / 8};
        return true;
    }
    if (is_unpadded && member && (id_bits == 5 || id_bits == 16) && time_bits == 0 &&
        member->type->kind == TYPE_VARIANT && !member->next) {
        const Member *options = member->type->members;
        uint64_t escape = MAX(first->type->last_choice, member->type->last_choice);
        *form = (HeaderForm){.kind = id_bits == 5 ? HEADER_COMPACT : HEADER_LARGE};
        if (escape == (UINT64_C(1) << id_bits) - 1 &&
            is_option(options, 0, id_bits == 5 ? 27 : 32) && is_option(options->next, 32, 64))
            return true;
    }
    return fail_as_unsupported(error, _("its form of event header"));
}
