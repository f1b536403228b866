/* structs.h: the layouts of the C structs that traces record as bytes, for showing them. */
#pragma once
#include "base/common.h"

typedef enum { MEMBER_NUMBER, MEMBER_HEX, MEMBER_REAL, MEMBER_TEXT, MEMBER_BYTES } MemberKind;

typedef struct {
    const char *name;
    size_t offset, size;
    MemberKind kind;
} StructMember;

typedef struct {
    const char *event, *field;   /* Globs. */
    size_t size;                 /* Later versions may be longer. */
    const StructMember *members; /* The useful ones. Ends with a NULL name. */
} StructLayout;

/* Returns NULL if we do not know what the field holds. */
const StructLayout *struct_layout_find(const char *event_name, const char *field_name);
