/* report.h: what a command answers, in one model for every print mode. */
#pragma once
#include "base/units.h"
#include "base/value.h"
#include "base/vector.h"

typedef enum { COMPARE_OFF, COMPARE_ON, COMPARE_DELTA, COMPARE_RATIO } CompareMode;

typedef enum {
    COLUMN_VALUE,
    COLUMN_SHARE, /* The percentage of the column before it, or of its own metric. */
    COLUMN_NAME,  /* Shows the rows' names, and has no values. A table has at most one. */
    COLUMN_BAR,   /* For people: a value from 0 to 1, drawn. */
} ColumnRole;

typedef struct {
    const char *key;     /* In JSON and CSV; NULL for a column that only people see. */
    const char *heading; /* Translated; NULL for one that only programs see. */
    Unit unit;
    ColumnRole role;
    const char *above, *below; /* Optional further lines of the heading. */
    bool is_per_run;           /* Under `compare` it has a value for each run. */
} Column;

typedef struct {
    const char *name;
    const char *kind, *backend; /* NULL unless a function. */
    const char *group; /* The key of a row that groups others, such as "host"; else NULL. */
    const char
        *relation; /* The JSON key of the list that holds it in its parent, if not "children". */
    const char *status; /* Under `compare`: "new", "gone" or NULL. */
    uint32_t depth;     /* 0 at the top. Rows are in the order of a walk, parents first. */
    int heat;           /* From -4 to 4, if the table has heat. */
    bool is_uncertain;  /* Its energy is, which text marks. */
} Row;

typedef enum {
    LAYOUT_ROWS,
    LAYOUT_TREE,
    LAYOUT_PANELS, /* Each top row is a function, with callers and callees below it. */
    LAYOUT_BLOCKS, /* In text, each row is a block with a line per column. */
} TableLayout;

typedef struct Report Report;

typedef struct {
    Report *report;
    const char
        *key; /* In JSON, where "rows" has its total beside it; NULL if only people see it. */
    const char *title; /* Translated, or NULL. */
    TableLayout layout;
    bool has_total;     /* The first row is <Total>. */
    bool is_plain_data; /* For pandas: CSV leaves the total out. */
    bool has_heat;
    bool is_compact; /* For a summary: one line of heading, and plain indentation. */
    CompareMode compare;
    size_t run_count;        /* 1 unless compared. */
    const char *const *runs; /* Their names. */
    size_t hidden_count;     /* Rows that `limit` left out. */
    VECTOR(Column) columns;
    VECTOR(Row) rows;
    VECTOR(Value) values;
} Table;

typedef enum {
    BLOCK_FIELD, /* A named value. With no label, only programs see it. */
    BLOCK_LINE,  /* A sentence that only people see. */
    BLOCK_LIST,  /* Texts that only JSON has. */
    BLOCK_JSON,  /* A value that only JSON has, already written. */
    BLOCK_TABLE,
} BlockKind;

typedef enum { TONE_PLAIN, TONE_TITLE, TONE_QUIET, TONE_BAD, TONE_GOOD } Tone;

typedef struct {
    BlockKind kind;
    const char *key, *label;
    Value value; /* The text of a line. */
    Unit unit;
    Tone tone;
    const char *const *list;
    Table *table;
} Block;

struct Report {
    const char *name;
    const char *const *experiments; /* NULL for a report that is about no trace. */
    bool is_incomplete;
    const char *selection; /* The filter and time range in force, or NULL. */
    bool is_one_line;      /* Text puts no blank line before it. */
    size_t most_width;     /* If not 0, text fits it even off a terminal. */
    VECTOR(Block) blocks;
    GStringChunk *texts;
    GPtrArray *lists;
};

Report *report_new(const char *name);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* A report borrows its texts: these give it copies that live as long as it does. */
const char *report_keep(Report *report, const char *text);
const char *report_take(Report *report, char *text);
const char *report_printf(Report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *const *report_keep_list(Report *report, const char *const *texts, size_t count);

/* These copy any text. */
void report_add_field(Report *report, const char *key, const char *label, Value value, Unit unit);
void report_add_line(Report *report, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
void report_add_blank_line(Report *report);
void report_add_list(Report *report, const char *key, const char *const *texts, size_t count);
void report_add_json(Report *report, const char *key, const char *json);
/* A title line, with the selection in force. */
void report_add_title(Report *report, const char *title);
Table *report_add_table(Report *report, const char *key, const char *title);

/* Returns the title with what narrows the report: the selection, a sum, an incomplete trace. */
char *report_full_title(const Report *report, const char *title, bool is_compared);

/* Add all columns before any row. */
void table_add_column(Table *table, Column column);

/* Copies the name. Returns the row's values, all absent; valid until the next row is added. Use
 * table_value() to index them under `compare`; else they are one per column. */
Value *table_add_row(Table *table, Row row);

static inline Value *table_value(const Table *table, size_t row, size_t column, size_t run)
{
    return &table->values.at[(row * table->columns.length + column) * table->run_count + run];
}

/* Drops the rows past `limit`, unless that is 0. The total does not count. */
void table_limit(Table *table, size_t limit);
