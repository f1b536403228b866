/* units.h: quantities as people write and read them, and numbers as programs do. */
#pragma once
#include "base/common.h"

typedef enum {
    UNIT_NONE,
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_BYTES,
    UNIT_JOULES,
    UNIT_WATTS,
    UNIT_MEGAHERTZ,
    UNIT_PERCENT,
    UNIT_BYTES_PER_SECOND,
    UNIT_PER_SECOND,
    UNIT_JOULE_SECONDS,
    UNIT_TEXT,
} Unit;

typedef struct {
    double value; /* In `unit`. */
    Unit unit;    /* UNIT_NONE for a bare number. */
    bool is_integer;
    int64_t integer; /* The exact value, if `is_integer`. */
} Quantity;

/* Returns the unit's symbol in exported data, such as "ns"; "" for a pure number. */
const char *unit_symbol(Unit unit);

/* Reads a number and the unit that follows it at once, such as 1.5ms or 4MiB, in any locale.
 * Sets `end` past what it read, also on failure. */
bool quantity_scan(const char *text, const char **end, Quantity *quantity, GError **error);

/* Reads all of `text` as a quantity of `unit`. A bare time is in seconds. */
bool quantity_parse(const char *text, Unit unit, double *value, GError **error);

/* Reads all of `text` as a whole number in [least, most]. */
bool integer_parse(const char *text, int64_t least, int64_t most, int64_t *value, GError **error);

/* A quantity for people: "1.50" and "ms". */
typedef struct {
    char number[48];
    const char *suffix;
} Readable;

Readable quantity_readable(double value, Unit unit);

/* The same in one piece, for sentences: printf("%s", quantity_text(...).text). */
typedef struct {
    char text[64];
} QuantityText;

QuantityText quantity_text(double value, Unit unit);

/* These append a number for programs: a decimal point in every locale, and no grouping. */
void append_integer(GString *out, int64_t value);
void append_unsigned(GString *out, uint64_t value);
void append_real(GString *out, double value);
/* Appends `value` / 10^`decimals` exactly. */
void append_fixed(GString *out, int64_t value, unsigned decimals);
