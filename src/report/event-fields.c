#include "report/event-fields.h"

#include "backends/calls.h"
#include "backends/structs.h"
#include "base/escape.h"

#include <math.h>

typedef struct {
    GString *key; /* With the separators around it. */
    FieldInfo info;
    const StructLayout *layout;
    const char *(*result_name)(int32_t result);
} WrittenField;

struct FieldWriter {
    bool is_json;
    VECTOR(WrittenField) fields;
    GString *scratch;
};

static bool is_shown(const FieldInfo *field)
{
    static const char *const places[] = {"hostname", "vpid", "vtid", "cpu_id", "ts", NULL};
    if (field->is_context && g_strv_contains(places, field->name))
        return false;
    return !(field->name[0] == '_' && g_str_has_suffix(field->name, "_length"));
}

static bool is_status(const Backend *backend, const EventClass *class, const FieldInfo *field)
{
    const char *colon = strchr(class->name, ':');
    if (!backend || !colon || field->place.is_run)
        return false;
    if (g_str_has_prefix(colon + 1, "event_profiling"))
        return g_str_has_suffix(field->name, "tatus");
    Field status = call_status_field(backend, class, colon + 1);
    return field_exists(status) && status.part == field->place.part &&
           status.offset == field->place.offset;
}

static void append_key(GString *out, const char *name, bool is_first, bool is_json)
{
    if (!is_first)
        g_string_append(out, is_json ? ", " : " ");
    (is_json ? escape_json : escape_terminal)(out, name);
    g_string_append(out, is_json ? ": " : "=");
}

FieldWriter *field_writer_new(const EventClass *class, bool is_json)
{
    const Backend *backend = backend_of_event(class->name);
    FieldWriter *writer = g_new0(FieldWriter, 1);
    writer->is_json = is_json;
    writer->scratch = g_string_new(NULL);
    for (const FieldInfo *info = class->fields; info < class->fields + class->field_count; info++) {
        if (!is_shown(info) || event_class_find(class, info->name) != info)
            continue;
        WrittenField field = {g_string_new(NULL), *info,
                              struct_layout_find(class->name, info->name),
                              is_status(backend, class, info) ? backend->result_name : NULL};
        field.info.place = event_class_want(class, info);
        append_key(field.key, info->name, writer->fields.length == 0, is_json);
        vector_push(writer->fields, field);
    }
    return writer;
}

void field_writer_free(FieldWriter *writer)
{
    FOR_EACH (field, writer->fields)
        g_string_free(field->key, TRUE);
    vector_free(writer->fields);
    g_string_free(writer->scratch, TRUE);
    g_free(writer);
}

/* Returns room for `size` more characters. */
static ALWAYS_INLINE char *extend(GString *out, size_t size)
{
    size_t length = out->len;
    if (G_UNLIKELY(length + size >= out->allocated_len))
        return g_string_set_size(out, length + size)->str + length;
    out->len += size;
    out->str[out->len] = '\0';
    return out->str + length;
}

static ALWAYS_INLINE void quote(const FieldWriter *writer, GString *out)
{
    if (writer->is_json)
        g_string_append_c(out, '"');
}

static const char hex_digits[] = "0123456789abcdef";

/* In JSON it is a string, since many readers cannot hold a 64-bit number. */
static void append_hex(const FieldWriter *writer, GString *out, uint64_t value)
{
    size_t digits = (size_t)(67 - __builtin_clzll(value | 1)) / 4;
    quote(writer, out);
    char *text = extend(out, 2 + digits);
    text[0] = '0';
    text[1] = 'x';
    for (; digits > 0; digits--, value >>= 4)
        text[1 + digits] = hex_digits[value & 0xF];
    quote(writer, out);
}

static void append_octets(const FieldWriter *writer, GString *out, Bytes bytes)
{
    quote(writer, out);
    char *text = extend(out, 2 + 2 * bytes.size);
    *text++ = '<';
    for (size_t i = 0; i < bytes.size; i++) {
        *text++ = hex_digits[bytes.data[i] >> 4];
        *text++ = hex_digits[bytes.data[i] & 0xF];
    }
    *text = '>';
    quote(writer, out);
}

static void append_text(FieldWriter *writer, GString *out, Bytes bytes)
{
    g_string_truncate(writer->scratch, 0);
    g_string_append_len(writer->scratch, (const char *)bytes.data, (gssize)bytes.size);
    escape_json(out, writer->scratch->str);
}

static void append_floating(const FieldWriter *writer, GString *out, uint64_t bits, unsigned width)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double value = real_from_bits(bits, width);
    if (!isfinite(value) && writer->is_json)
        g_string_append(out, "null");
    else
        g_string_append(out, g_ascii_formatd(text, sizeof text,
                                             width == sizeof(float) ? "%.7g" : "%.15g", value));
}

static void append_number(const FieldWriter *writer, GString *out, const FieldInfo *info,
                          uint64_t bits, uint64_t mask)
{
    if (info->is_big_endian && info->place.width > 0)
        bits = GUINT64_SWAP_LE_BE(bits) >> (64 - 8 * MIN(info->place.width, 8));
    if (info->element_kind == FIELD_REAL)
        append_floating(writer, out, bits, info->place.width);
    else if (info->is_hex)
        append_hex(writer, out, bits);
    else if (info->element_kind == FIELD_SIGNED)
        append_integer(out, sign_extend(bits, mask));
    else
        append_unsigned(out, bits);
}

static void append_struct(FieldWriter *writer, GString *out, const StructLayout *layout,
                          Bytes whole)
{
    g_string_append_c(out, '{');
    for (const StructMember *member = layout->members; member->name; member++) {
        Bytes bytes = {whole.data + member->offset, member->size};
        uint64_t bits = load_u64(bytes.data) & mask_of_width((unsigned)member->size);
        append_key(out, member->name, member == layout->members, writer->is_json);
        if (member->kind == MEMBER_NUMBER)
            append_unsigned(out, bits);
        else if (member->kind == MEMBER_HEX)
            append_hex(writer, out, bits);
        else if (member->kind == MEMBER_REAL)
            append_floating(writer, out, bits, (unsigned)member->size);
        else if (member->kind == MEMBER_TEXT)
            append_text(writer, out, bytes);
        else
            append_octets(writer, out, bytes);
    }
    g_string_append_c(out, '}');
}

/* Traces declare structs and text alike, so the content decides: printable characters, and then
 * only zeros. A single character before zeros is more likely a small number. */
static bool looks_like_text(Bytes bytes)
{
    size_t length = strnlen((const char *)bytes.data, bytes.size);
    for (size_t i = 0; i < bytes.size; i++)
        if (i < length ? g_ascii_iscntrl(bytes.data[i]) && !g_ascii_isspace(bytes.data[i])
                       : bytes.data[i] != 0)
            return false;
    return (length > 1 || length + 1 >= bytes.size) &&
           g_utf8_validate((const char *)bytes.data, (gssize)length, NULL);
}

static void append_run(FieldWriter *writer, GString *out, const WrittenField *field,
                       const Event *event)
{
    Field place = field->info.place;
    Bytes bytes = event_bytes(event, place);
    if (field->info.kind == FIELD_ARRAY) {
        g_string_append_c(out, '[');
        for (size_t i = 0; i < event_length(event, place); i++) {
            if (i > 0)
                g_string_append_c(out, ',');
            append_number(writer, out, &field->info, event_element(event, place, i),
                          mask_of_width(place.width));
        }
        g_string_append_c(out, ']');
    } else if (field->layout && bytes.size >= field->layout->size) {
        append_struct(writer, out, field->layout, bytes);
    } else if (field->info.kind == FIELD_STRING || looks_like_text(bytes)) {
        append_text(writer, out, bytes);
    } else {
        append_octets(writer, out, bytes);
    }
}

void field_writer_append(FieldWriter *writer, const Event *event, GString *out)
{
    FOR_EACH (field, writer->fields) {
        memcpy(extend(out, field->key->len), field->key->str, field->key->len);
        if (field->info.place.is_run) {
            append_run(writer, out, field, event);
            continue;
        }
        uint64_t bits = event_u64(event, field->info.place);
        const char *result = field->result_name ? field->result_name((int32_t)bits) : NULL;
        if (result) {
            quote(writer, out);
            g_string_append(out, result);
            quote(writer, out);
        } else {
            append_number(writer, out, &field->info, bits, field->info.place.mask);
        }
    }
}
