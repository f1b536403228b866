#include "base/units.h"

#include "base/escape.h"

#include <errno.h>
#include <langinfo.h>
#include <math.h>

typedef struct {
    const char *symbol;
    double factor;
    Unit unit;
    bool is_shown; /* Used in output. Those of one unit rise. */
} Multiple;

static const Multiple multiples[] = {
    {"ns", 1, UNIT_NANOSECONDS, true},
    {"us", 1e3, UNIT_NANOSECONDS, true},
    {"µs", 1e3, UNIT_NANOSECONDS, false},
    {"ms", 1e6, UNIT_NANOSECONDS, true},
    {"s", 1e9, UNIT_NANOSECONDS, true},
    {"min", 60e9, UNIT_NANOSECONDS, false},
    {"h", 3600e9, UNIT_NANOSECONDS, false},
    {"B", 1, UNIT_BYTES, true},
    {"KiB", 0x1p10, UNIT_BYTES, true},
    {"MiB", 0x1p20, UNIT_BYTES, true},
    {"GiB", 0x1p30, UNIT_BYTES, true},
    {"TiB", 0x1p40, UNIT_BYTES, true},
    {"PiB", 0x1p50, UNIT_BYTES, true},
    {"kB", 1e3, UNIT_BYTES, false},
    {"MB", 1e6, UNIT_BYTES, false},
    {"GB", 1e9, UNIT_BYTES, false},
    {"TB", 1e12, UNIT_BYTES, false},
    {"K", 0x1p10, UNIT_BYTES, false},
    {"M", 0x1p20, UNIT_BYTES, false},
    {"G", 0x1p30, UNIT_BYTES, false},
    {"uJ", 1e-6, UNIT_JOULES, true},
    {"µJ", 1e-6, UNIT_JOULES, false},
    {"mJ", 1e-3, UNIT_JOULES, true},
    {"J", 1, UNIT_JOULES, true},
    {"kJ", 1e3, UNIT_JOULES, false},
    {"MJ", 1e6, UNIT_JOULES, true},
    {"GJ", 1e9, UNIT_JOULES, true},
    {"Wh", 3600, UNIT_JOULES, false},
    {"kWh", 3600e3, UNIT_JOULES, false},
    {"mW", 1e-3, UNIT_WATTS, false},
    {"W", 1, UNIT_WATTS, true},
    {"kW", 1e3, UNIT_WATTS, false},
    {"MW", 1e6, UNIT_WATTS, true},
    {"MHz", 1, UNIT_MEGAHERTZ, true},
    {"GHz", 1e3, UNIT_MEGAHERTZ, false},
    {"B/s", 1, UNIT_BYTES_PER_SECOND, true},
    {"kB/s", 1e3, UNIT_BYTES_PER_SECOND, true},
    {"MB/s", 1e6, UNIT_BYTES_PER_SECOND, true},
    {"GB/s", 1e9, UNIT_BYTES_PER_SECOND, true},
    {"TB/s", 1e12, UNIT_BYTES_PER_SECOND, true},
    {"/s", 1, UNIT_PER_SECOND, true},
    {"Js", 1, UNIT_JOULE_SECONDS, true},
    {"%", 1, UNIT_PERCENT, true},
};

const char *unit_symbol(Unit unit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(multiples); i++)
        if (multiples[i].unit == unit && multiples[i].factor == 1)
            return multiples[i].symbol;
    return "";
}

/* Letter case matters only where it tells two units apart, as in mJ and MJ. */
static const Multiple *find_multiple(const char *symbol)
{
    const Multiple *found = NULL;
    int matches = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(multiples); i++) {
        if (g_str_equal(multiples[i].symbol, symbol))
            return &multiples[i];
        if (g_ascii_strcasecmp(multiples[i].symbol, symbol) == 0 && matches++ == 0)
            found = &multiples[i];
    }
    return matches == 1 ? found : NULL;
}

static bool apply_unit(const char *symbol, Quantity *quantity, GError **error)
{
    const Multiple *multiple = find_multiple(symbol);
    if (!multiple)
        return FAIL(error, _("unknown unit '%s'; units are such as ns, ms, s, B, MiB, J and W"),
                    symbol);
    quantity->unit = multiple->unit;
    quantity->value *= multiple->factor;
    quantity->integer = round_bounded(quantity->value);
    quantity->is_integer = (multiple->unit == UNIT_NANOSECONDS || multiple->unit == UNIT_BYTES) &&
                           fabs(quantity->value - (double)quantity->integer) < 1e-3;
    return true;
}

bool quantity_scan(const char *text, const char **end, Quantity *quantity, GError **error)
{
    char *real_end = NULL;
    char *integer_end = NULL;
    const char *digits = text + (*text == '-' || *text == '+');
    *end = text;
    if (!g_ascii_isdigit(digits[*digits == '.']))
        return FAIL(error, _("'%s' is not a number"), text);
    *quantity = (Quantity){.value = g_ascii_strtod(text, &real_end)};
    errno = 0;
    quantity->integer =
        g_ascii_strtoll(text, &integer_end, g_ascii_tolower(digits[1]) == 'x' ? 16 : 10);
    quantity->is_integer = errno == 0 && integer_end == real_end;
    for (*end = real_end; g_ascii_isalpha(**end) || (uint8_t) * *end >= 0x80;)
        (*end)++;
    if (!isfinite(quantity->value))
        return FAIL(error, _("the number is too large"));
    g_autofree char *symbol = g_strndup(real_end, (size_t)(*end - real_end));
    return !*symbol || apply_unit(symbol, quantity, error);
}

bool quantity_parse(const char *text, Unit unit, double *value, GError **error)
{
    Quantity quantity;
    const char *end = NULL;
    if (!quantity_scan(text, &end, &quantity, error))
        return false;
    if (*end) { /* A unit with a sign in it, such as % or GB/s. */
        const Multiple *multiple = find_multiple(text + strspn(text, "+-.0123456789"));
        if (!multiple)
            return FAIL(error, _("'%s' is not a number"), text);
        quantity.value = g_ascii_strtod(text, NULL) * multiple->factor;
        quantity.unit = multiple->unit;
    }
    if (quantity.unit != UNIT_NONE && quantity.unit != unit)
        return *unit_symbol(unit) ? FAIL(error, _("'%s' has the wrong unit: give one like %s"),
                                         text, unit_symbol(unit))
                                  : FAIL(error, _("'%s' takes no unit"), text);
    bool is_bare_time = unit == UNIT_NANOSECONDS && quantity.unit == UNIT_NONE;
    *value = is_bare_time ? quantity.value * 1e9 : quantity.value;
    return true;
}

bool integer_parse(const char *text, int64_t least, int64_t most, int64_t *value, GError **error)
{
    gint64 parsed = 0;
    if (!g_ascii_string_to_signed(text, 10, least, most, &parsed, NULL))
        return FAIL(error, _("'%s' is not a whole number from %s to %s"), text,
                    quantity_text((double)least, UNIT_COUNT).text,
                    quantity_text((double)most, UNIT_COUNT).text);
    *value = parsed;
    return true;
}

/* Writes `scaled` / 10^`decimals` with the locale's decimal sign. */
static void write_decimal(char *out, int64_t scaled, int decimals, bool grouped)
{
    char point = *nl_langinfo(RADIXCHAR) == ',' ? ',' : '.';
    char reversed[40];
    int length = 0;
    uint64_t rest = (uint64_t)(scaled < 0 ? -scaled : scaled);
    for (int place = -decimals; rest > 0 || place <= 0; place++, rest /= 10) {
        if (place == 0 && decimals > 0) {
            reversed[length++] = point;
        } else if (grouped && place > 0 && place % 3 == 0) {
            /* A no-break space, backwards, so that no line is wrapped inside a number. */
            const char *gap = point == '.' ? "," : text_is_unicode() ? "\xa0\xc2" : " ";
            length = (int)(g_stpcpy(reversed + length, gap) - reversed);
        }
        reversed[length++] = (char)('0' + rest % 10);
    }
    if (scaled < 0)
        *out++ = '-';
    while (length > 0)
        *out++ = reversed[--length];
    *out = '\0';
}

static const Multiple *best_multiple(double size, Unit unit)
{
    const Multiple *best = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(multiples); i++) {
        const Multiple *multiple = &multiples[i];
        if (multiple->unit == unit && multiple->is_shown &&
            (!best || size >= multiple->factor * 0.9995))
            best = multiple;
    }
    return best;
}

Readable quantity_readable(double value, Unit unit)
{
    Readable readable = {.number = "0", .suffix = ""};
    if (unit == UNIT_PERCENT) {
        write_decimal(readable.number, round_bounded(value * 100), 2, false);
        readable.suffix = "%";
        return readable;
    }
    if (value == 0)
        return readable;
    const Multiple *multiple = best_multiple(fabs(value), unit);
    if (multiple) {
        value /= multiple->factor;
        readable.suffix = multiple->symbol;
    }
    double size = fabs(value);
    bool is_whole =
        value == floor(value) &&
        (!multiple || (multiple->factor == 1 && (unit == UNIT_NANOSECONDS || unit == UNIT_BYTES)));
    if (is_whole || size >= 99.95)
        write_decimal(readable.number, round_bounded(value), 0, unit != UNIT_COUNT);
    else if (size >= 9.995)
        write_decimal(readable.number, round_bounded(value * 10), 1, false);
    else if (size >= 0.9995)
        write_decimal(readable.number, round_bounded(value * 100), 2, false);
    else
        g_snprintf(readable.number, sizeof readable.number, "%.3g", value);
    return readable;
}

QuantityText quantity_text(double value, Unit unit)
{
    QuantityText text;
    Readable readable = quantity_readable(value, unit);
    const char *suffix = *readable.suffix || unit != UNIT_NANOSECONDS ? readable.suffix : "s";
    if (!*suffix)
        suffix = unit_symbol(unit);
    g_snprintf(text.text, sizeof text.text, "%s%s%s", readable.number,
               *suffix && unit != UNIT_PERCENT ? " " : "", suffix);
    return text;
}

static void append_digits(GString *out, uint64_t value, unsigned least_digits)
{
    char digits[24];
    char *end = digits + sizeof digits;
    char *at = end;
    do {
        *--at = (char)('0' + value % 10);
        value /= 10;
    } while (value > 0 || end - at < (ptrdiff_t)least_digits);
    g_string_append_len(out, at, end - at);
}

void append_unsigned(GString *out, uint64_t value)
{
    append_digits(out, value, 1);
}

void append_integer(GString *out, int64_t value)
{
    append_fixed(out, value, 0);
}

void append_fixed(GString *out, int64_t value, unsigned decimals)
{
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (value < 0)
        g_string_append_c(out, '-');
    append_digits(out, size, decimals + 1);
    if (decimals > 0)
        g_string_insert_c(out, (gssize)(out->len - decimals), '.');
}

void append_real(GString *out, double value)
{
    /* Joules are whole microjoules, and print exactly this way. */
    int64_t millionths = round_bounded(value * 1e6);
    if (fabs(value) < 1e12 && (fabs(value) >= 1 || (double)millionths / 1e6 == value)) {
        append_fixed(out, millionths, 6);
        while (out->str[out->len - 1] == '0' && out->str[out->len - 2] != '.')
            g_string_truncate(out, out->len - 1);
        return;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(out,
                    g_ascii_formatd(text, sizeof text, fabs(value) < 1 ? "%.9g" : "%.17g", value));
}
