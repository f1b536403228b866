#include "trace/description.h"

#include "base/bounds.h"
#include "trace/folder.h"

#include <errno.h>
#include <sys/stat.h>

#define METADATA_MAGIC UINT32_C(0x75D11D57)

enum {
    HEAD_BYTES = 32768, /* Tracers declare the trace, its clock and its streams well within this. */
    CONTENT_SIZE_AT = 24,
    PACKET_SIZE_AT = 28,
    MAJOR_VERSION_AT = 35,
    HEADER_BYTES_CTF1 = 37,
    HEADER_BYTES_CTF2 = 44,
    RECORD_SEPARATOR = 0x1E,
};

static uint32_t header_word(const char *at, bool swapped)
{
    uint32_t word = 0;
    memcpy(&word, at, sizeof word);
    return swapped ? GUINT32_SWAP_LE_BE(word) : word;
}

/* Joins the text of metadata packets in place. Returns false if a packet is cut or garbled. */
static bool unpack(GString *content)
{
    if (content->len < sizeof(uint32_t))
        return true;
    bool swapped = header_word(content->str, true) == METADATA_MAGIC;
    if (header_word(content->str, swapped) != METADATA_MAGIC)
        return true;
    size_t read = 0;
    size_t written = 0;
    while (read + HEADER_BYTES_CTF1 <= content->len) {
        const char *packet = content->str + read;
        size_t header = packet[MAJOR_VERSION_AT] == 2 ? HEADER_BYTES_CTF2 : HEADER_BYTES_CTF1;
        size_t used = header_word(packet + CONTENT_SIZE_AT, swapped) / 8;
        size_t size = header_word(packet + PACKET_SIZE_AT, swapped) / 8;
        size_t present = MIN(used, content->len - read);
        if (header_word(packet, swapped) != METADATA_MAGIC || present < header || size < used)
            break;
        memmove(content->str + written, packet + header, present - header);
        written += present - header;
        read += size;
    }
    bool is_whole = read == content->len;
    g_string_truncate(content, written);
    return is_whole;
}

Description *description_parse(GString *content, DescriptionExtent extent, GError **error)
{
    g_autoptr(Description) description = g_new0(Description, 1);
    description->text = content;
    description->named_types = g_hash_table_new(g_str_hash, g_str_equal);
    description->blocks = g_ptr_array_new_with_free_func(g_free);
    description->names = g_string_chunk_new(4096);
    description->is_damaged = !unpack(content) || strlen(content->str) < content->len;
    g_string_truncate(content, strlen(content->str));

    description->is_ctf2 = content->str[strspn(content->str, " \t\r\n")] == RECORD_SEPARATOR;
    if (description->is_ctf2)
        ctf2_parse(description, extent);
    else
        tsdl_parse(description, extent);
    if (description->streams.length == 0 &&
        (description->is_damaged || !description->packet_header) &&
        description->events.length == 0) {
        g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("the metadata is empty, cut or not CTF"));
        return NULL;
    }
    if (description->streams.length == 0)
        vector_push(description->streams, (StreamClass){0});
    return g_steal_pointer(&description);
}

static GString *read_start(const char *path, DescriptionExtent extent, GError **error)
{
    struct stat file;
    if (stat(path, &file) != 0) {
        g_set_error_literal(error, THAPI_ERROR, ERROR_FAILED, g_strerror(errno));
        return NULL;
    }
    if (file.st_size > MAX_METADATA_BYTES) {
        g_set_error(error, THAPI_ERROR, ERROR_LIMIT,
                    _("the metadata is larger than the limit of %d MiB"), MAX_METADATA_BYTES >> 20);
        return NULL;
    }
    size_t size = S_ISREG(file.st_mode) ? (size_t)file.st_size : 0;
    if (extent == DESCRIBE_HEAD)
        size = MIN(size, HEAD_BYTES);
    g_autoptr(GString) content = g_string_sized_new(size);
    gssize got = size > 0 ? file_read_at(path, 0, content->str, size) : 0;
    if (got < 0) {
        g_set_error_literal(error, THAPI_ERROR, ERROR_FAILED, g_strerror(errno));
        return NULL;
    }
    return g_string_set_size(g_steal_pointer(&content), (size_t)got);
}

Description *description_read(const char *folder, DescriptionExtent extent, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "metadata", NULL);
    GString *content = read_start(path, extent, error);
    Description *description = content ? description_parse(content, extent, error) : NULL;
    if (!description)
        g_prefix_error(error, "%s: ", path);
    return description;
}

void description_free(Description *description)
{
    if (!description)
        return;
    g_string_free(description->text, TRUE);
    vector_free(description->streams);
    vector_free(description->events);
    g_hash_table_unref(description->named_types);
    g_ptr_array_unref(description->blocks);
    g_string_chunk_free(description->names);
    g_free(description);
}

bool description_event_types(Description *description, const EventDeclaration *event,
                             EventTypes *types)
{
    *types = (EventTypes){0};
    return description->is_ctf2 ? ctf2_parse_event(description, event, types)
                                : tsdl_parse_event(description, event, types);
}

Type *description_new_type(Description *description, TypeKind kind)
{
    Type *type = g_new(Type, 1);
    *type = (Type){.kind = kind, .align_bits = 1};
    g_ptr_array_add(description->blocks, type);
    return type;
}

Member **description_add_member(Description *description, Member **end, const char *name,
                                const Type *type)
{
    *end = g_new(Member, 1);
    **end = (Member){.name = name, .type = type};
    g_ptr_array_add(description->blocks, *end);
    return &(*end)->next;
}

const char *description_keep(Description *description, const char *text, size_t size)
{
    return g_string_chunk_insert_len(description->names, text, (gssize)size);
}
