/* page-tables.c: reports and tables in the HTML report. Unlike those of `printmode html` they have
 * bars and heat, and carry the numbers and depths that the page's script works with. */
#include "report/page.h"
#include "report/picture.h"
#include "report/print.h"

typedef struct {
    size_t column, run;
} Shown;

typedef VECTOR(Shown) ShownList;

/* The name comes first, where a tree's indentation can be followed. */
static ShownList choose_cells(const Table *table)
{
    ShownList cells = {0};
    for (int is_name = true; is_name >= 0; is_name--) {
        for (size_t i = 0; i < table->columns.length; i++) {
            const Column *column = &table->columns.at[i];
            bool is_shown = (column->heading || column->role == COLUMN_BAR) &&
                            (column->role == COLUMN_NAME) == is_name;
            for (size_t run = 0; is_shown && run < column_run_count(table, column); run++)
                vector_push(cells, (Shown){i, run});
        }
    }
    return cells;
}

static void append_heading(GString *out, const Table *table, Shown cell)
{
    const Column *column = &table->columns.at[cell.column];
    const char *lines[] = {column->above, column->heading, column->below,
                           column->is_per_run && table->runs ? table->runs[cell.run] : NULL};
    markup_printf(out, "<th scope=\"col\" class=\"%s\" data-key=\"%s\">",
                  column->unit == UNIT_TEXT ? "text" : "number", column->key ? column->key : "");
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        if (lines[i] && *lines[i])
            markup_printf(out, i == 1 ? "<span>%s</span>" : "<small>%s</small>", lines[i]);
    g_string_append(out, "</th>");
}

static void append_name(GString *out, const Table *table, const Row *row)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    markup_printf(out, "<td class=\"name\" style=\"--depth:%d\"", (int)row->depth);
    markup_printf(out, table->is_compact ? " title=\"%s\">" : ">", row->name);
    if (row->kind)
        markup_printf(out, "<i class=\"%s\" title=\"%s\"></i>", row->kind, row->kind);
    markup_printf(out, "<span>%s</span>%s", row_display_name(row, scratch),
                  row->is_uncertain ? UNCERTAIN_MARK : "");
    if (table->has_heat && (row->heat != 0 || row->status))
        markup_printf(out, " <b class=\"heat%d\">%s%s%s</b>", row->heat, row->heat > 0 ? "▲" : "▼",
                      row->status ? " " : "", row->status ? _(row->status) : "");
    g_string_append(out, "</td>");
}

static void append_cell(GString *out, const Table *table, size_t row, Shown cell)
{
    const Column *column = &table->columns.at[cell.column];
    Value value = *table_value(table, row, cell.column, cell.run);
    double number = value_number(value);
    if (column->role == COLUMN_NAME) {
        append_name(out, table, &table->rows.at[row]);
    } else if (column->role == COLUMN_BAR) {
        markup_printf(out, "<td class=\"bar\" style=\"--share:%d%%\"></td>",
                      (int)round_bounded(CLAMP(number, 0, 1) * 100));
    } else if (value.type == VALUE_TEXT) {
        markup_printf(out, "<td class=\"text\">%s</td>", value.text);
    } else {
        Readable readable = table_readable(table, row, cell.column, cell.run);
        g_string_append(out, "<td");
        if (column->role == COLUMN_SHARE && number >= 1)
            markup_printf(out, " class=\"share\" style=\"--share:%d%%\"", (int)MIN(number, 100));
        if (cell.run > 0 && table->compare >= COMPARE_DELTA && column->role == COLUMN_VALUE) {
            double before = value_number(*table_value(table, row, cell.column, 0));
            value = value_real(table->compare == COMPARE_DELTA ? number - before : number / before);
        }
        if (value_is_number(value)) {
            json_append_value(g_string_append(out, " data-value=\""), value);
            g_string_append_c(out, '"');
        }
        markup_printf(out, ">%s%s%s</td>", readable.number, *readable.suffix ? " " : "",
                      readable.suffix);
    }
}

void page_append_table(GString *out, const Table *table)
{
    ShownList cells = choose_cells(table);
    g_autofree char *footnote = table_footnote(table);
    markup_printf(out, "<div class=\"table\"><table class=\"%s\">\n<thead><tr>",
                  table->is_compact              ? "compact"
                  : table->layout == LAYOUT_TREE ? "tree"
                                                 : "list");
    FOR_EACH (cell, cells)
        append_heading(out, table, *cell);
    g_string_append(out, "</tr></thead>\n<tbody>\n");
    for (size_t row = 0; row < table->rows.length; row++) {
        markup_printf(
            out, row == 0 && table->has_total ? "<tr class=\"total\">" : "<tr data-depth=\"%d\">",
            (int)table->rows.at[row].depth);
        FOR_EACH (cell, cells)
            append_cell(out, table, row, *cell);
        g_string_append(out, "</tr>\n");
    }
    g_string_append(out, "</tbody></table></div>\n");
    if (footnote)
        markup_printf(out, "<p class=\"quiet\">%s</p>\n", footnote);
    vector_free(cells);
}

void page_append_blocks(GString *out, const Report *report)
{
    static const char *const tones[] = {[TONE_PLAIN] = "plain",
                                        [TONE_TITLE] = "title",
                                        [TONE_QUIET] = "quiet",
                                        [TONE_BAD] = "bad",
                                        [TONE_GOOD] = "good"};
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH (block, report->blocks) {
        if (block->kind == BLOCK_FIELD && block->label) {
            value_append_readable(g_string_truncate(text, 0), block->value, block->unit);
            markup_printf(out, "<p>%s: %s</p>\n", block->label, text->str);
        } else if (block->kind == BLOCK_LINE) {
            markup_printf(out, "<p class=\"%s\">%s</p>\n", tones[block->tone], block->value.text);
        } else if (block->kind == BLOCK_TABLE && table_is_for_people(block->table)) {
            if (block->table->title)
                markup_printf(out, "<h3>%s</h3>\n", block->table->title);
            page_append_table(out, block->table);
        }
    }
}
