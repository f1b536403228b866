/* common.h: what every file needs: GLib, fixed-width types, translation and errors. */
#pragma once
#include "config.h"

#include <glib.h>
#include <glib/gi18n.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define NS_PER_SECOND INT64_C(1000000000)

/* An index that refers to nothing. */
#define NO_INDEX UINT32_MAX

/* For the few functions that run once per event. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Wide enough for the product of two 64-bit quantities. */
typedef __int128 Wide;

#define THAPI_ERROR g_quark_from_static_string("thapi-print")

typedef enum {
    ERROR_FAILED,
    ERROR_USAGE,       /* The command line is wrong. */
    ERROR_UNSUPPORTED, /* A sound trace uses a feature that the reader lacks. */
    ERROR_LIMIT,       /* Input is past a bound of bounds.h. */
    ERROR_CANCELLED,
    ERROR_PIPE_CLOSED, /* The reader of our output went away, which is no fault. */
} ErrorCode;

/* Set `error` and yield false, so that a caller can write `return FAIL(error, ...)`. */
#define FAIL_WITH(error, code, ...) (g_set_error(error, THAPI_ERROR, code, __VA_ARGS__), false)
#define FAIL(error, ...) FAIL_WITH(error, ERROR_FAILED, __VA_ARGS__)

static inline bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, THAPI_ERROR, (int)code);
}

/* Yields -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Returns `amount` × `part` / `whole`, rounded toward zero; 0 if `whole` is. Cutting an amount at
 * rising values of `part` gives pieces that add up to it exactly. */
static inline int64_t prorate(int64_t amount, int64_t part, int64_t whole)
{
    int64_t product = 0;
    if (part == whole || whole == 0)
        return whole ? amount : 0;
    if (!__builtin_mul_overflow(amount, part, &product))
        return product / whole;
    return (int64_t)((Wide)amount * part / whole);
}

/* Rounds to an integer of which many can be added without overflow; NaN gives 0. */
static inline int64_t round_bounded(double value)
{
    const double bound = 0x1p60;
    if (value > -bound && value < bound)
        return (int64_t)(value < 0 ? value - 0.5 : value + 0.5);
    return value > 0 ? (int64_t)bound : value < 0 ? -(int64_t)bound : 0;
}
