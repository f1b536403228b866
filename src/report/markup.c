/* markup.c: Markdown and HTML, which differ only in their tags and their escaping. */
#include "base/escape.h"
#include "report/print.h"

typedef struct {
    const char *before, *after;
} Tag;

typedef struct {
    void (*escape)(GString *out, const char *text);
    Tag title, paragraph, strong, field, table, row, heading, text_cell, number_cell;
    const char *indent, *line_break;
    bool has_rule; /* Under the heading. */
} Markup;

static const Markup markdown = {
    escape_markdown,
    {"### ", "\n\n"},
    {"", "\n\n"},
    {"**", "**\n\n"},
    {"- ", "\n"},
    {"", "\n"},
    {"|", "\n"},
    {" ", " |"},
    {" ", " |"},
    {" ", " |"},
    "&nbsp;&nbsp;",
    " ",
    true,
};

static const Markup html = {
    escape_markup,
    {"<h2>", "</h2>\n"},
    {"<p>", "</p>\n"},
    {"<p><strong>", "</strong></p>\n"},
    {"<div class=\"field\">", "</div>\n"},
    {"<table>\n", "</table>\n"},
    {"<tr>", "</tr>\n"},
    {"<th>", "</th>"},
    {"<td class=\"text\">", "</td>"},
    {"<td>", "</td>"},
    "&nbsp;&nbsp;",
    "<br>",
    false,
};

static void append_tagged(GString *out, const Markup *markup, Tag tag, const char *text)
{
    if (text && *text) {
        markup->escape(g_string_append(out, tag.before), text);
        g_string_append(out, tag.after);
    }
}

static bool is_shown(const Column *column)
{
    return column->heading && column->role != COLUMN_BAR;
}

static void append_headings(GString *out, const Markup *markup, const Table *table)
{
    g_autoptr(GString) rule = g_string_new("|");
    g_string_append(out, markup->row.before);
    FOR_EACH (column, table->columns) {
        for (size_t run = 0; is_shown(column) && run < column_run_count(table, column); run++) {
            const char *lines[] = {column->above, column->heading, column->below,
                                   column->is_per_run && table->runs ? table->runs[run] : NULL};
            const char *separator = "";
            g_string_append(out, markup->heading.before);
            for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
                append_tagged(out, markup, (Tag){separator, ""}, lines[i]);
                separator = lines[i] && *lines[i] ? markup->line_break : separator;
            }
            g_string_append(out, markup->heading.after);
            g_string_append(rule, column->unit == UNIT_TEXT ? ":--|" : "--:|");
        }
    }
    g_string_append(out, markup->row.after);
    if (markup->has_rule)
        g_string_append(g_string_append(out, rule->str), "\n");
}

static void append_name(GString *out, const Markup *markup, const Row *row, GString *scratch)
{
    for (uint32_t level = 0; level < row->depth; level++)
        g_string_append(out, markup->indent);
    if (row->relation)
        g_string_append_printf(out, "%s ",
                               g_str_equal(row->relation, "callers") ? _("called by") : _("calls"));
    markup->escape(out, row_display_name(row, scratch));
    markup->escape(out, row->is_uncertain ? UNCERTAIN_MARK : "");
    if (row->status)
        g_string_append_printf(out, " (%s)", _(row->status));
}

static void append_table(GString *out, const Markup *markup, const Table *table)
{
    g_autofree char *title = table_full_title(table);
    g_autofree char *footnote = table_footnote(table);
    g_autoptr(GString) scratch = g_string_new(NULL);
    append_tagged(out, markup, markup->title, title);
    g_string_append(out, markup->table.before);
    append_headings(out, markup, table);
    for (size_t row = 0; row < table->rows.length; row++) {
        g_string_append(out, markup->row.before);
        for (size_t i = 0; i < table->columns.length; i++) {
            const Column *column = &table->columns.at[i];
            for (size_t run = 0; is_shown(column) && run < column_run_count(table, column); run++) {
                Tag tag = column->unit == UNIT_TEXT ? markup->text_cell : markup->number_cell;
                const Value *value = table_value(table, row, i, run);
                g_string_append(out, tag.before);
                if (column->role == COLUMN_NAME) {
                    append_name(out, markup, &table->rows.at[row], scratch);
                } else if (value->type == VALUE_TEXT) {
                    markup->escape(out, value->text);
                } else {
                    Readable readable = table_readable(table, row, i, run);
                    markup->escape(out, readable.number);
                    g_string_append(g_string_append(out, *readable.suffix ? " " : ""),
                                    readable.suffix);
                }
                g_string_append(out, tag.after);
            }
        }
        g_string_append(out, markup->row.after);
    }
    g_string_append(out, markup->table.after);
    append_tagged(out, markup, markup->paragraph,
                  footnote ? g_strdelimit(footnote, "\n", ' ') : NULL);
}

static void append_blocks(GString *out, const Markup *markup, const Report *report)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool in_fields = false;
    FOR_EACH (block, report->blocks) {
        if (block->kind == BLOCK_FIELD && block->label) {
            g_string_printf(text, "%s: ", block->label);
            value_append_readable(text, block->value, block->unit);
            append_tagged(out, markup, markup->field, text->str);
            in_fields = true;
        }
        if (block->kind != BLOCK_LINE &&
            !(block->kind == BLOCK_TABLE && table_is_for_people(block->table)))
            continue;
        g_string_append(out, in_fields ? "\n" : "");
        in_fields = false;
        if (block->kind == BLOCK_TABLE)
            append_table(out, markup, block->table);
        else
            append_tagged(out, markup,
                          block->tone == TONE_TITLE || block->tone == TONE_BAD ? markup->strong
                                                                               : markup->paragraph,
                          block->value.text + strspn(block->value.text, " "));
    }
}

void print_markdown(const Report *report, GString *out)
{
    append_blocks(out, &markdown, report);
}

void print_html_blocks(const Report *report, GString *out)
{
    append_blocks(out, &html, report);
}

void print_html(const Report *report, GString *out)
{
    g_string_append(out, "<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n");
    append_tagged(out, &html, (Tag){"<title>", "</title>\n"}, report->name);
    g_string_append(out, "<style>:root{color-scheme:light dark;font-family:system-ui,sans-serif}"
                         "table{border-collapse:collapse;font-variant-numeric:tabular-nums}"
                         "td,th{padding:.2em .7em;text-align:right;border-bottom:1px solid #8884}"
                         ".text{text-align:left}</style>\n</head>\n<body>\n");
    print_html_blocks(report, out);
    g_string_append(out, "</body>\n</html>\n");
}
