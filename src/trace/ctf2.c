/* ctf2.c: parses the metadata of CTF 2, a series of JSON objects called fragments. */
#include "base/bounds.h"
#include "base/id-map.h"
#include "trace/description.h"

#include <json.h>

#define RECORD_SEPARATOR "\x1E"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

typedef struct {
    const char *text;
    size_t size;
} Slice;

/* The members of a fragment's top level that say which event class it is. */
typedef struct {
    Slice type, id, stream_class, name;
    const char *first_field_class;
    bool is_whole;
} Skim;

/* CTF 2 marks special fields by roles, where CTF 1.8 has these names. */
static const struct {
    const char *role, *in_packet, *in_event;
} roles[] = {
    {"packet-magic-number", "magic", NULL},
    {"metadata-stream-uuid", "uuid", NULL},
    {"data-stream-class-id", "stream_id", NULL},
    {"data-stream-id", "stream_instance_id", NULL},
    {"packet-content-length", "content_size", NULL},
    {"packet-total-length", "packet_size", NULL},
    {"packet-sequence-number", "packet_seq_num", NULL},
    {"discarded-event-record-counter-snapshot", "events_discarded", NULL},
    {"packet-end-default-clock-timestamp", "timestamp_end", NULL},
    {"default-clock-timestamp", "timestamp_begin", "timestamp"},
    {"event-record-class-id", NULL, "id"},
};

static json_object *member(json_object *object, const char *key)
{
    json_object *value = NULL;
    json_object_object_get_ex(object, key, &value);
    return value;
}

static const char *text_member(json_object *object, const char *key)
{
    json_object *value = member(object, key);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

static uint64_t number_member(json_object *object, const char *key)
{
    return json_object_get_uint64(member(object, key));
}

static size_t length_of(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static json_object *item(json_object *array, size_t index)
{
    return index < length_of(array) ? json_object_array_get_idx(array, index) : NULL;
}

static const char *keep(Description *description, const char *text)
{
    return text ? description_keep(description, text, strlen(text)) : NULL;
}

static json_object *parse_json(const char *text, size_t size)
{
    json_tokener *tokener = json_tokener_new_ex(4 * MAX_METADATA_NESTING);
    json_object *object = json_tokener_parse_ex(tokener, text, (int)size);
    json_tokener_free(tokener);
    return object;
}

static const Type *convert(Description *description, json_object *class, bool in_packet);

static const char *name_of_member(json_object *entry, bool in_packet)
{
    const char *role =
        json_object_get_string(item(member(member(entry, "field-class"), "roles"), 0));
    for (size_t i = 0; role && i < G_N_ELEMENTS(roles); i++) {
        const char *name = in_packet ? roles[i].in_packet : roles[i].in_event;
        if (name && g_str_equal(role, roles[i].role))
            return name;
    }
    return text_member(entry, "name");
}

static const Type *convert_compound(Description *description, json_object *class, TypeKind kind,
                                    bool in_packet)
{
    Type *type = description_new_type(description, kind);
    Member **end = &type->members;
    json_object *entries = member(class, kind == TYPE_STRUCT ? "member-classes" : "options");
    type->align_bits = MAX(1, number_member(class, "minimum-alignment"));
    for (size_t i = 0; i < length_of(entries); i++) {
        json_object *entry = item(entries, i);
        const Type *inner = convert(description, member(entry, "field-class"), in_packet);
        if (!inner)
            return NULL;
        end = description_add_member(description, end,
                                     keep(description, name_of_member(entry, in_packet)), inner);
        if (kind == TYPE_STRUCT)
            type->align_bits = MAX(type->align_bits, inner->align_bits);
        type->last_choice =
            MAX(type->last_choice,
                json_object_get_uint64(item(item(member(entry, "selector-field-ranges"), 0), 0)));
    }
    return type;
}

static const Type *convert_scalar(Description *description, json_object *class, const char *name)
{
    Type *type =
        description_new_type(description, strstr(name, "floating") ? TYPE_REAL : TYPE_INTEGER);
    type->bits = number_member(class, "length");
    type->align_bits = MAX(1, number_member(class, "alignment"));
    type->is_signed = strstr(name, "-signed") != NULL;
    type->is_hex = number_member(class, "preferred-display-base") == 16;
    type->is_big_endian = g_str_equal(text_member(class, "byte-order"), "big-endian");
    return type;
}

/* Strings of a stated length and BLOBs are arrays of bytes. */
static const Type *convert_array(Description *description, json_object *class, const char *name)
{
    static const Type byte = {.kind = TYPE_INTEGER, .bits = 8, .align_bits = 8};
    Type *type = description_new_type(description, TYPE_ARRAY);
    type->element = g_str_has_suffix(name, "-array")
                        ? convert(description, member(class, "element-field-class"), false)
                        : &byte;
    if (!type->element)
        return NULL;
    type->align_bits = MAX(type->element->align_bits, number_member(class, "minimum-alignment"));
    type->length = number_member(class, "length");
    if (g_str_has_prefix(name, "dynamic")) {
        json_object *path = member(member(class, "length-field-location"), "path");
        type->length_name =
            keep(description, json_object_get_string(item(path, length_of(path) - 1)));
        if (!type->length_name)
            return NULL;
    }
    return type;
}

/* Returns NULL for a class that is missing or garbled. */
static const Type *convert(Description *description, json_object *class, bool in_packet)
{
    if (json_object_is_type(class, json_type_string))
        return g_hash_table_lookup(description->named_types, json_object_get_string(class));
    const char *name = text_member(class, "type");
    const char *encoding = text_member(class, "encoding");
    if (!*name)
        return NULL;
    if (g_str_equal(name, "structure") || g_str_equal(name, "variant"))
        return convert_compound(description, class, *name == 's' ? TYPE_STRUCT : TYPE_VARIANT,
                                in_packet);
    if (g_str_has_prefix(name, "fixed-length-"))
        return convert_scalar(description, class, name);
    if (g_str_has_prefix(name, "static-length-") || g_str_has_prefix(name, "dynamic-length-"))
        return convert_array(description, class, name);
    bool is_string = g_str_equal(name, "null-terminated-string") &&
                     (!*encoding || g_str_equal(encoding, "utf-8"));
    Type *type = description_new_type(description, is_string ? TYPE_STRING : TYPE_OTHER);
    type->align_bits = 8;
    type->feature = keep(description, *encoding ? encoding : name);
    return type;
}

static bool convert_member(Description *description, json_object *object, const char *key,
                           const Type **type)
{
    json_object *class = member(object, key);
    *type = class ? convert(description, class, g_str_has_prefix(key, "packet")) : NULL;
    return *type || !class;
}

static bool parse_stream_class(Description *description, json_object *fragment)
{
    StreamClass stream = {.id = number_member(fragment, "id")};
    return convert_member(description, fragment, "packet-context-field-class",
                          &stream.packet_context) &&
           convert_member(description, fragment, "event-record-header-field-class",
                          &stream.event_header) &&
           convert_member(description, fragment, "event-record-common-context-field-class",
                          &stream.event_context) &&
           vector_push(description->streams, stream);
}

static bool parse_fragment(Description *description, Slice text)
{
    g_autoptr(json_object) fragment = parse_json(text.text, text.size);
    const char *type = text_member(fragment, "type");
    if (g_str_equal(type, "preamble")) {
        description->uuid = keep(description, json_object_get_string(member(fragment, "uuid")));
    } else if (g_str_equal(type, "trace-class")) {
        description->hostname =
            keep(description,
                 json_object_get_string(member(member(fragment, "environment"), "hostname")));
        return convert_member(description, fragment, "packet-header-field-class",
                              &description->packet_header);
    } else if (g_str_equal(type, "clock-class")) {
        json_object *offset = member(fragment, "offset-from-origin");
        description->clock_count++;
        description->clock_hz = number_member(fragment, "frequency");
        description->clock_offset_s = json_object_get_int64(member(offset, "seconds"));
        description->clock_offset_cycles = number_member(offset, "cycles");
    } else if (*type) {
        description->digest = id_from_bytes(text.text, text.size, description->digest);
        if (g_str_equal(type, "data-stream-class"))
            return parse_stream_class(description, fragment);
        const Type *aliased = convert(description, member(fragment, "field-class"), false);
        g_hash_table_insert(description->named_types,
                            (char *)keep(description, text_member(fragment, "name")),
                            (Type *)aliased);
    }
    return *type != '\0';
}

static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\';
    return MIN(at + 1, end);
}

static bool is(Slice slice, const char *text)
{
    return slice.size == strlen(text) && memcmp(slice.text, text, slice.size) == 0;
}

/* Finds a few members without building objects, since most event classes never occur. */
static Skim skim_fragment(Slice fragment)
{
    Skim skim = {0};
    const char *end = fragment.text + fragment.size;
    int depth = 0;
    for (const char *at = fragment.text; !skim.is_whole;) {
        at += strcspn(at, "{}\"" RECORD_SEPARATOR);
        if (at >= end)
            break;
        if (*at != '"') {
            depth += *at++ == '{' ? 1 : -1;
            skim.is_whole = depth == 0;
            continue;
        }
        Slice key = {at, (size_t)(skip_string(at, end) - at)};
        at += key.size;
        const char *value = at + strspn(at, " \t\r\n");
        if (depth != 1 || *value != ':')
            continue;
        value += 1 + strspn(value + 1, " \t\r\n");
        Slice slice = {value, *value == '"' ? (size_t)(skip_string(value, end) - value) : 1};
        if (is(key, "\"type\""))
            skim.type = slice;
        else if (is(key, "\"id\""))
            skim.id = slice;
        else if (is(key, "\"data-stream-class-id\""))
            skim.stream_class = slice;
        else if (is(key, "\"name\""))
            skim.name = slice;
        else if (!skim.first_field_class && memmem(key.text, key.size, "field-class", 11))
            skim.first_field_class = key.text;
    }
    return skim;
}

static uint64_t number_of(Slice slice)
{
    return slice.text ? g_ascii_strtoull(slice.text, NULL, 10) : 0;
}

static void add_event(Description *description, const Skim *skim, const char *end)
{
    EventDeclaration event = {
        .stream_class = number_of(skim->stream_class), .id = number_of(skim->id), .name = ""};
    if (skim->name.size >= 2 && memchr(skim->name.text, '\\', skim->name.size)) {
        g_autoptr(json_object) name = parse_json(skim->name.text, skim->name.size);
        event.name = name ? keep(description, json_object_get_string(name)) : "";
    } else if (skim->name.size >= 2) {
        event.name = description_keep(description, skim->name.text + 1, skim->name.size - 2);
    }
    event.text = skim->first_field_class ? skim->first_field_class : "}";
    event.size = skim->first_field_class ? (size_t)(end - event.text) : 1;
    vector_push(description->events, event);
}

void ctf2_parse(Description *description, DescriptionExtent extent)
{
    description->clock_hz = NS_PER_SECOND;
    for (const char *at = strchrnul(description->text->str, *RECORD_SEPARATOR); *at;) {
        const char *end = strchrnul(at + 1, *RECORD_SEPARATOR);
        Slice fragment = {at + 1, (size_t)(end - at - 1)};
        Skim skim = skim_fragment(fragment);
        if (skim.is_whole && is(skim.type, "\"event-record-class\"")) {
            add_event(description, &skim, end);
            if (extent == DESCRIBE_HEAD)
                return;
        } else if (fragment.size > 0 && !parse_fragment(description, fragment)) {
            description->is_damaged = true;
        }
        at = end;
    }
}

bool ctf2_parse_event(Description *description, const EventDeclaration *event, EventTypes *types)
{
    g_autoptr(GString) text =
        g_string_append_len(g_string_new("{"), event->text, (gssize)event->size);
    g_autoptr(json_object) fragment = parse_json(text->str, text->len);
    return fragment &&
           convert_member(description, fragment, "specific-context-field-class", &types->context) &&
           convert_member(description, fragment, "payload-field-class", &types->payload);
}
