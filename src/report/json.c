/* json.c: one object per report, on one line, never translated and never shortened. */
#include "base/escape.h"
#include "report/print.h"

enum { JSON_FORMAT = 1 };

void json_append_value(GString *out, Value value)
{
    if (value.type == VALUE_INTEGER)
        append_integer(out, value.integer);
    else if (value.type == VALUE_REAL)
        append_real(out, value.real);
    else if (value.type == VALUE_TEXT)
        escape_json(out, value.text);
    else
        g_string_append(out, value.type == VALUE_ABSENT ? "null"
                             : value.integer            ? "true"
                                                        : "false");
}

static void append_separator(GString *out)
{
    char last = out->str[out->len - 1];
    if (last != '{' && last != '[')
        g_string_append_len(out, ", ", 2);
}

static void append_key(GString *out, const char *key)
{
    append_separator(out);
    escape_json(out, key);
    g_string_append_len(out, ": ", 2);
}

static void append_text_member(GString *out, const char *key, const char *text)
{
    if (text) {
        append_key(out, key);
        escape_json(out, text);
    }
}

static void append_list(GString *out, const char *key, const char *const *texts)
{
    append_key(out, key);
    g_string_append_c(out, '[');
    for (; texts && *texts; texts++) {
        append_separator(out);
        escape_json(out, *texts);
    }
    g_string_append_c(out, ']');
}

/* Leaves the object open. */
static void append_row(GString *out, const Table *table, size_t index, bool is_total)
{
    const Row *row = &table->rows.at[index];
    g_string_append_c(out, '{');
    FOR_EACH (column, table->columns)
        if (column->role == COLUMN_NAME && column->key && !is_total)
            append_text_member(out, column->key, row->name);
    append_text_member(out, "kind", row->kind);
    append_text_member(out, "backend", row->backend);
    append_text_member(out, "key", row->group);
    append_text_member(out, "status", row->status);
    FOR_EACH (column, table->columns) {
        bool is_said = column->unit == UNIT_TEXT && column->key &&
                       (is_total || (row->kind && g_str_equal(column->key, "kind")) ||
                        (row->backend && g_str_equal(column->key, "backend")));
        if (!column->key || column->role == COLUMN_NAME || is_said)
            continue;
        bool is_array = column->is_per_run && table->compare != COMPARE_OFF;
        append_key(out, column->key);
        g_string_append(out, is_array ? "[" : "");
        for (size_t run = 0; run < column_run_count(table, column); run++) {
            g_string_append(out, run ? ", " : "");
            json_append_value(
                out, *table_value(table, index, (size_t)(column - table->columns.at), run));
        }
        g_string_append(out, is_array ? "]" : "");
    }
    if (table->has_heat) {
        append_key(out, "heat");
        append_integer(out, row->heat);
    }
}

static const char *list_key(const Row *row)
{
    return row->relation ? row->relation : "children";
}

/* Ends a row that has nothing below it, or its last list. Every node has the lists of its layout.
 */
static void close_row(GString *out, const Table *table, const Row *row, const char *open_list)
{
    g_string_append(out, open_list ? "]" : "");
    if (table->layout == LAYOUT_TREE && !open_list)
        g_string_append(out, ", \"children\": []");
    if (table->layout == LAYOUT_PANELS && row->depth == 0 && !open_list)
        g_string_append(out, ", \"callers\": []");
    if (table->layout == LAYOUT_PANELS && row->depth == 0 && g_strcmp0(open_list, "callees") != 0)
        g_string_append(out, ", \"callees\": []");
    g_string_append_c(out, '}');
}

static void append_rows(GString *out, const Table *table)
{
    typedef struct {
        const Row *row;
        const char *list;
    } Open;
    VECTOR(Open) open = {0};
    g_string_append_c(out, '[');
    for (size_t i = table->has_total; i <= table->rows.length; i++) {
        const Row *row = i < table->rows.length ? &table->rows.at[i] : NULL;
        for (; open.length > (row ? row->depth : 0); open.length--)
            close_row(out, table, vector_last(open).row, vector_last(open).list);
        if (!row)
            break;
        if (open.length > 0 && g_strcmp0(vector_last(open).list, list_key(row)) != 0) {
            g_string_append(out, vector_last(open).list ? "]" : "");
            append_key(out, vector_last(open).list = list_key(row));
            g_string_append_c(out, '[');
        }
        append_separator(out);
        append_row(out, table, i, false);
        vector_push(open, (Open){row, NULL});
    }
    g_string_append_c(out, ']');
    vector_free(open);
}

static void append_table(GString *out, const Table *table)
{
    bool is_nested = table->has_total && !g_str_equal(table->key, "rows");
    if (is_nested) {
        append_key(out, table->key);
        g_string_append_c(out, '{');
    }
    if (table->has_total) {
        append_key(out, "total");
        append_row(out, table, 0, true);
        g_string_append_c(out, '}');
    }
    append_key(out, is_nested ? "rows" : table->key);
    append_rows(out, table);
    if (table->hidden_count > 0 && (is_nested || g_str_equal(table->key, "rows"))) {
        append_key(out, "hidden");
        append_unsigned(out, table->hidden_count);
    }
    g_string_append(out, is_nested ? "}" : "");
}

void print_json(const Report *report, GString *out)
{
    g_string_append_c(out, '{');
    append_text_member(out, "report", report->name);
    g_string_append_printf(out, ", \"format\": %d", JSON_FORMAT);
    if (report->experiments) {
        append_list(out, "experiments", report->experiments);
        append_key(out, "incomplete");
        json_append_value(out, value_boolean(report->is_incomplete));
    }
    append_text_member(out, "selection", report->selection);
    FOR_EACH (block, report->blocks) {
        if (block->kind == BLOCK_FIELD && block->key) {
            append_key(out, block->key);
            json_append_value(out, block->value);
        } else if (block->kind == BLOCK_JSON) {
            append_key(out, block->key);
            g_string_append(out, block->value.text);
        } else if (block->kind == BLOCK_LIST) {
            append_list(out, block->key, block->list);
        } else if (block->kind == BLOCK_TABLE && block->table->key) {
            append_table(out, block->table);
        }
    }
    g_string_append(out, "}\n");
}
