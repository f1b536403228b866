/* print.h: a report in each print mode. */
#pragma once
#include "analysis/report.h"

typedef enum { PRINT_TEXT, PRINT_CSV, PRINT_JSON, PRINT_MARKDOWN, PRINT_HTML } PrintMode;

typedef struct {
    PrintMode mode;
    char delimiter; /* Of PRINT_CSV. */
    size_t width;   /* Of a terminal, to which text is fitted; else 0. */
    bool has_colour, is_terminal;
} PrintStyle;

void report_print(const Report *report, const PrintStyle *style, GString *out);

void print_text(const Report *report, const PrintStyle *style, GString *out);
void print_csv(const Report *report, char delimiter, GString *out);
void print_json(const Report *report, GString *out);
void print_markdown(const Report *report, GString *out);

/* A whole document, and the content of its body. */
void print_html(const Report *report, GString *out);
void print_html_blocks(const Report *report, GString *out);

void json_append_value(GString *out, Value value);

/* For the modes that people read: a value as a number and a unit. Under `delta` and `ratio`, runs
 * after the first show their change. */
Readable table_readable(const Table *table, size_t row, size_t column, size_t run);

/* Appends a value for people, such as "1.50 ms", unescaped. */
void value_append_readable(GString *out, Value value, Unit unit);

/* The row's name for people, such as "device 0"; it may lie in `scratch`. */
const char *row_display_name(const Row *row, GString *scratch);

/* What people are told under a table: hidden rows and marks. Returns NULL if there is nothing. */
char *table_footnote(const Table *table);

/* Returns the table's title with the selection in force, or NULL if it has none. */
char *table_full_title(const Table *table);

static inline size_t column_run_count(const Table *table, const Column *column)
{
    return column->is_per_run ? table->run_count : 1;
}

/* Whether any column has a heading. */
bool table_is_for_people(const Table *table);

/* The mark after the name of a row whose energy is uncertain. */
#define UNCERTAIN_MARK " ~"
