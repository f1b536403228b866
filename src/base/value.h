/* value.h: one number or text of a report. Values stay numbers until they are printed. */
#pragma once
#include "base/common.h"

#include <math.h>

typedef enum { VALUE_ABSENT, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT, VALUE_BOOLEAN } ValueType;

typedef struct {
    ValueType type;
    union {
        int64_t integer; /* Also of a boolean. */
        double real;
        const char *text; /* Borrowed. */
    };
} Value;

static inline Value value_absent(void)
{
    return (Value){.type = VALUE_ABSENT};
}

static inline Value value_integer(int64_t integer)
{
    return (Value){.type = VALUE_INTEGER, .integer = integer};
}

static inline Value value_boolean(bool truth)
{
    return (Value){.type = VALUE_BOOLEAN, .integer = truth};
}

/* What is not finite, such as a ratio to 0, is absent. */
static inline Value value_real(double real)
{
    return (Value){.type = isfinite(real) ? VALUE_REAL : VALUE_ABSENT, .real = real};
}

static inline Value value_text(const char *text)
{
    return (Value){.type = text ? VALUE_TEXT : VALUE_ABSENT, .text = text};
}

static inline Value value_joules(int64_t microjoules)
{
    return value_real((double)microjoules / 1e6);
}

static inline bool value_is_number(Value value)
{
    return value.type == VALUE_INTEGER || value.type == VALUE_REAL;
}

/* Anything but a number gives 0. */
static inline double value_number(Value value)
{
    return value.type == VALUE_INTEGER ? (double)value.integer
           : value.type == VALUE_REAL  ? value.real
                                       : 0;
}
