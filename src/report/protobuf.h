/* protobuf.h: the wire format of Protocol Buffers. Each function writes one field at `at`, which
 * must have room, and returns its end. */
#pragma once
#include "report/raw.h"

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_LENGTH = 2 };

static ALWAYS_INLINE char *proto_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

static ALWAYS_INLINE char *proto_number(char *at, unsigned field, uint64_t value)
{
    return proto_varint(proto_varint(at, field << 3 | WIRE_VARINT), value);
}

static ALWAYS_INLINE char *proto_fixed(char *at, unsigned field, uint64_t value)
{
    value = GUINT64_TO_LE(value);
    return raw_bytes(proto_varint(at, field << 3 | WIRE_FIXED64), &value, sizeof value);
}

static ALWAYS_INLINE char *proto_double(char *at, unsigned field, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return proto_fixed(at, field, bits);
}

static inline char *proto_text(char *at, unsigned field, const char *text)
{
    size_t size = strlen(text);
    return raw_bytes(proto_varint(proto_varint(at, field << 3 | WIRE_LENGTH), size), text, size);
}

/* Returns the start of a nested message, which proto_close() takes with its end. */
static ALWAYS_INLINE char *proto_open(char *at, unsigned field)
{
    return proto_varint(at, field << 3 | WIRE_LENGTH) + 1;
}

/* Most lengths fit the one byte that was left for them; the others move the message. */
static ALWAYS_INLINE char *proto_close(char *start, const char *end)
{
    size_t size = (size_t)(end - start);
    if (G_UNLIKELY(size >= 0x80))
        memmove(start + (g_bit_storage(size) - 1) / 7, start, size);
    return proto_varint(start - 1, size) + size;
}
