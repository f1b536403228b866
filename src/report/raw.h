/* raw.h: writes into a GString through a plain pointer, for what is written once per record. */
#pragma once
#include "base/common.h"

/* Returns the end of the text, with room for `size` more bytes. */
static ALWAYS_INLINE char *raw_begin(GString *text, size_t size)
{
    size_t length = text->len;
    if (G_UNLIKELY(length + size >= text->allocated_len))
        g_string_truncate(g_string_set_size(text, length + size), length);
    return text->str + length;
}

static ALWAYS_INLINE void raw_end(GString *text, char *end)
{
    *end = '\0';
    text->len = (size_t)(end - text->str);
}

/* These return the end of what they wrote. */
static ALWAYS_INLINE char *raw_bytes(char *at, const void *bytes, size_t size)
{
    memcpy(at, bytes, size);
    return at + size;
}

enum { RAW_NUMBER_BYTES = 24 };

/* Needs room for RAW_NUMBER_BYTES. */
static ALWAYS_INLINE char *raw_unsigned(char *at, uint64_t value)
{
    char digits[2 * RAW_NUMBER_BYTES] = {0};
    char *first = digits + RAW_NUMBER_BYTES;
    do {
        *--first = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0);
    memcpy(at, first, RAW_NUMBER_BYTES); /* A fixed size is copied without a call. */
    return at + (digits + RAW_NUMBER_BYTES - first);
}
