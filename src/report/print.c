#include "report/print.h"

void report_print(const Report *report, const PrintStyle *style, GString *out)
{
    switch (style->mode) {
    case PRINT_TEXT:
        print_text(report, style, out);
        break;
    case PRINT_CSV:
        print_csv(report, style->delimiter, out);
        break;
    case PRINT_JSON:
        print_json(report, out);
        break;
    case PRINT_MARKDOWN:
        print_markdown(report, out);
        break;
    case PRINT_HTML:
        print_html(report, out);
        break;
    }
}

static Readable readable_text(const char *text)
{
    Readable readable = {.suffix = ""};
    g_strlcpy(readable.number, text, sizeof readable.number);
    return readable;
}

static Readable with_prefix(const char *prefix, Readable plain)
{
    Readable readable = readable_text(prefix);
    g_strlcat(readable.number, plain.number, sizeof readable.number);
    readable.suffix = plain.suffix;
    return readable;
}

/* A row that a run lacks counts as 0 there. */
static Readable readable_change(const Table *table, const Row *row, Value before, Value after,
                                Unit unit)
{
    if ((!value_is_number(before) && !row->status) || (!value_is_number(after) && !row->status) ||
        before.type + after.type == VALUE_ABSENT)
        return readable_text("-");
    double from = value_number(before);
    double to = value_number(after);
    if (table->compare == COMPARE_DELTA)
        return with_prefix(to > from ? "+" : "", quantity_readable(to - from, unit));
    Readable readable = {.suffix = ""};
    if (from == 0 && to != 0)
        g_snprintf(readable.number, sizeof readable.number, "x >%.3f", 99.999);
    else
        g_snprintf(readable.number, sizeof readable.number, "x %.3f", from == to ? 1 : to / from);
    return readable;
}

Readable table_readable(const Table *table, size_t row, size_t column, size_t run)
{
    const Column *about = &table->columns.at[column];
    Value value = *table_value(table, row, column, run);
    if (run > 0 && table->compare >= COMPARE_DELTA && about->role == COLUMN_VALUE)
        return readable_change(table, &table->rows.at[row], *table_value(table, row, column, 0),
                               value, about->unit);
    if (value.type == VALUE_BOOLEAN)
        return readable_text(value.integer ? _("yes") : _("no"));
    if (!value_is_number(value))
        return readable_text("-");
    Readable readable = quantity_readable(value_number(value), about->unit);
    if (about->role == COLUMN_SHARE)
        readable.suffix = "";
    return readable;
}

void value_append_readable(GString *out, Value value, Unit unit)
{
    if (value_is_number(value))
        g_string_append(out, quantity_text(value_number(value), unit).text);
    else if (value.type == VALUE_BOOLEAN)
        g_string_append(out, value.integer ? _("yes") : _("no"));
    else
        g_string_append(out, value.type == VALUE_TEXT ? value.text : "-");
}

const char *row_display_name(const Row *row, GString *scratch)
{
    const char *digits = row->name + (*row->name == '-');
    if (!row->group || !*digits || digits[strspn(digits, "0123456789")])
        return row->name;
    g_string_printf(scratch, "%s %s", row->group, row->name);
    return scratch->str;
}

char *table_footnote(const Table *table)
{
    GString *note = g_string_new(NULL);
    FOR_EACH (row, table->rows)
        if (row->is_uncertain && note->len == 0 && !table->is_compact)
            g_string_append(
                note,
                _("~ marks energy that the counters leave uncertain: see the metric energyerr."));
    if (table->hidden_count > 0) {
        g_string_append(note, note->len ? "\n" : "");
        g_string_append_printf(note,
                               ngettext("%zu more row is hidden by limit.",
                                        "%zu more rows are hidden by limit.", table->hidden_count),
                               table->hidden_count);
    }
    return g_string_free(note, note->len == 0);
}

char *table_full_title(const Table *table)
{
    if (!table->title || g_strcmp0(table->key, "rows") != 0)
        return g_strdup(table->title);
    return report_full_title(table->report, table->title, table->run_count > 1);
}

bool table_is_for_people(const Table *table)
{
    FOR_EACH (column, table->columns)
        if (column->heading)
            return true;
    return false;
}
