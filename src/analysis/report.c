#include "analysis/report.h"

Report *report_new(const char *name)
{
    Report *report = g_new0(Report, 1);
    report->texts = g_string_chunk_new(4096);
    report->lists = g_ptr_array_new_with_free_func(g_free);
    report->name = report_keep(report, name);
    return report;
}

void report_free(Report *report)
{
    if (!report)
        return;
    FOR_EACH (block, report->blocks) {
        if (block->table) {
            vector_free(block->table->columns);
            vector_free(block->table->rows);
            vector_free(block->table->values);
            g_free(block->table);
        }
    }
    vector_free(report->blocks);
    g_string_chunk_free(report->texts);
    g_ptr_array_unref(report->lists);
    g_free(report);
}

const char *report_keep(Report *report, const char *text)
{
    return text ? g_string_chunk_insert(report->texts, text) : NULL;
}

const char *report_take(Report *report, char *text)
{
    const char *kept = report_keep(report, text);
    g_free(text);
    return kept;
}

const char *report_printf(Report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return report_take(report, text);
}

const char *const *report_keep_list(Report *report, const char *const *texts, size_t count)
{
    const char **list = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        list[i] = report_keep(report, texts[i]);
    g_ptr_array_add(report->lists, list);
    return list;
}

void report_add_field(Report *report, const char *key, const char *label, Value value, Unit unit)
{
    if (value.type == VALUE_TEXT)
        value.text = report_keep(report, value.text);
    vector_push(report->blocks, (Block){BLOCK_FIELD, report_keep(report, key),
                                        report_keep(report, label), value, unit});
}

void report_add_line(Report *report, Tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    vector_push(
        report->blocks,
        (Block){.kind = BLOCK_LINE, .value = value_text(report_take(report, text)), .tone = tone});
}

void report_add_blank_line(Report *report)
{
    report_add_line(report, TONE_PLAIN, "%s", "");
}

void report_add_list(Report *report, const char *key, const char *const *texts, size_t count)
{
    vector_push(
        report->blocks,
        (Block){.kind = BLOCK_LIST, .key = key, .list = report_keep_list(report, texts, count)});
}

Table *report_add_table(Report *report, const char *key, const char *title)
{
    Table *table = g_new(Table, 1);
    *table = (Table){.report = report,
                     .key = report_keep(report, key),
                     .title = report_keep(report, title),
                     .run_count = 1};
    vector_push(report->blocks, (Block){.kind = BLOCK_TABLE, .table = table});
    return table;
}

void table_add_column(Table *table, Column column)
{
    g_assert(table->rows.length == 0);
    vector_push(table->columns, column);
}

Value *table_add_row(Table *table, Row row)
{
    size_t first = table->values.length;
    row.name = report_keep(table->report, row.name ? row.name : "");
    vector_push(table->rows, row);
    vector_extend(table->values, first + table->columns.length * table->run_count);
    return table->values.at + first;
}

void table_limit(Table *table, size_t limit)
{
    size_t kept = limit + table->has_total;
    if (limit == 0 || table->rows.length <= kept)
        return;
    table->hidden_count += table->rows.length - kept;
    table->rows.length = kept;
    table->values.length = kept * table->columns.length * table->run_count;
}

void report_add_json(Report *report, const char *key, const char *json)
{
    vector_push(
        report->blocks,
        (Block){.kind = BLOCK_JSON, .key = key, .value = value_text(report_keep(report, json))});
}

char *report_full_title(const Report *report, const char *title, bool is_compared)
{
    GString *full = g_string_new(title);
    size_t count = report->experiments ? g_strv_length((char **)report->experiments) : 0;
    if (count > 1 && !is_compared)
        g_string_append_printf(full, _(" [sum of %zu experiments]"), count);
    if (report->selection)
        g_string_append_printf(full, " [%s]", report->selection);
    if (report->is_incomplete)
        g_string_append(full, _(" [incomplete trace]"));
    return g_string_free(full, FALSE);
}

void report_add_title(Report *report, const char *title)
{
    g_autofree char *full = report_full_title(report, title, false);
    report_add_line(report, TONE_TITLE, "%s", full);
}
