/* description.h: what the metadata of a trace says, the same for CTF 1.8 and CTF 2.
 * Event classes are only located; the fields of one are parsed when it first occurs. */
#pragma once
#include "base/vector.h"

typedef enum {
    TYPE_INTEGER,
    TYPE_REAL,
    TYPE_STRING,
    TYPE_STRUCT,
    TYPE_VARIANT,
    TYPE_ARRAY,
    TYPE_OTHER,
} TypeKind;

typedef struct Type Type;

typedef struct Member {
    const char *name;
    const Type *type;
    struct Member *next;
} Member;

struct Type {
    TypeKind kind;
    uint64_t bits, align_bits;
    bool is_signed, is_hex, is_big_endian;
    uint64_t last_choice;    /* Of an enumeration: the highest value that begins a range. */
    Member *members;         /* Of a struct or variant. */
    const Type *element;     /* Of an array. */
    uint64_t length;         /* Of an array, unless... */
    const char *length_name; /* ...an earlier field gives it. */
    const char *feature;     /* What a TYPE_OTHER is. */
};

typedef struct {
    uint64_t id;
    const Type *packet_context, *event_header, *event_context; /* Each may be NULL. */
} StreamClass;

typedef struct {
    uint64_t stream_class, id;
    const char *name;
    const char *text; /* The part of the metadata that gives its fields. */
    size_t size;
} EventDeclaration;

typedef struct {
    GString *text;
    bool is_ctf2, is_big_endian;
    bool is_damaged;             /* Cut or garbled; what is whole is here. */
    const char *hostname, *uuid; /* Each may be NULL. */
    unsigned clock_count;
    uint64_t clock_hz;
    int64_t clock_offset_s;
    uint64_t clock_offset_cycles;
    const Type *packet_header;
    VECTOR(StreamClass) streams;
    VECTOR(EventDeclaration) events;
    uint64_t digest; /* Of all, but their own text, on which the fields of events depend. */
    GHashTable *named_types;
    GPtrArray *blocks;
    GStringChunk *names;
} Description;

typedef enum { DESCRIBE_ALL, DESCRIBE_HEAD } DescriptionExtent;

/* Reads FOLDER/metadata, packetized or plain. DESCRIBE_HEAD stops at the first event class. */
Description *description_read(const char *folder, DescriptionExtent extent, GError **error);

/* The same from the file's content, which it takes. */
Description *description_parse(GString *content, DescriptionExtent extent, GError **error);

void description_free(Description *description);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Description, description_free)

typedef struct {
    const Type *context, *payload; /* Each may be NULL. */
} EventTypes;

/* Returns false if the declaration is garbled. */
bool description_event_types(Description *description, const EventDeclaration *event,
                             EventTypes *types);

/* For the two parsers. Blocks are zeroed, and they and names live as long as the description. */
Type *description_new_type(Description *description, TypeKind kind);
Member **description_add_member(Description *description, Member **end, const char *name,
                                const Type *type);
const char *description_keep(Description *description, const char *text, size_t size);

void tsdl_parse(Description *description, DescriptionExtent extent);
bool tsdl_parse_event(Description *description, const EventDeclaration *event, EventTypes *types);
void ctf2_parse(Description *description, DescriptionExtent extent);
bool ctf2_parse_event(Description *description, const EventDeclaration *event, EventTypes *types);
