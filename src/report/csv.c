/* csv.c: one heading row, with JSON's keys and units. A report of several parts has a `section`
 * column, and the columns of them all. */
#include "base/escape.h"
#include "report/print.h"

#define PATH_SEPARATOR " > "

typedef struct {
    char delimiter;
    GPtrArray *keys;
    VECTOR(Value) cells; /* Of the row being written, by key. */
    GString *out;
    GString *number;
} Sheet;

/* Returns the key's place, which it adds if it is new. */
static size_t place_of(Sheet *sheet, const char *key)
{
    guint place = 0;
    if (g_ptr_array_find_with_equal_func(sheet->keys, key, g_str_equal, &place))
        return place;
    g_ptr_array_add(sheet->keys, g_strdup(key));
    vector_push(sheet->cells, value_absent());
    return sheet->keys->len - 1;
}

static void put(Sheet *sheet, size_t place, Value value)
{
    if (place != SIZE_MAX)
        sheet->cells.at[place] = value;
}

static void end_row(Sheet *sheet)
{
    FOR_EACH (cell, sheet->cells) {
        if (cell > sheet->cells.at)
            g_string_append_c(sheet->out, sheet->delimiter);
        if (cell->type == VALUE_TEXT) {
            escape_csv(sheet->out, cell->text, sheet->delimiter);
        } else if (cell->type != VALUE_ABSENT) {
            json_append_value(g_string_truncate(sheet->number, 0), *cell);
            bool is_quoted = strchr(sheet->number->str, sheet->delimiter) != NULL;
            g_string_append(g_string_append(g_string_append(sheet->out, is_quoted ? "\"" : ""),
                                            sheet->number->str),
                            is_quoted ? "\"" : "");
        }
        *cell = value_absent();
    }
    g_string_append_c(sheet->out, '\n');
}

enum { AT_KIND, AT_BACKEND, AT_GROUP, AT_RELATION, AT_STATUS, AT_HEAT, AT_PATH, EXTRA_COUNT };

/* Returns the places of the table's extras, then of each column's runs; SIZE_MAX for none. */
static size_t *place_table(Sheet *sheet, const Table *table)
{
    static const char *const extras[EXTRA_COUNT] = {"kind",   "backend", "key", "relation",
                                                    "status", "heat",    "path"};
    bool has[EXTRA_COUNT] = {[AT_STATUS] = table->compare != COMPARE_OFF,
                             [AT_HEAT] = table->has_heat,
                             [AT_RELATION] = table->layout == LAYOUT_PANELS,
                             [AT_PATH] =
                                 table->layout == LAYOUT_TREE || table->layout == LAYOUT_PANELS};
    size_t *places = g_new(size_t, EXTRA_COUNT + table->columns.length * table->run_count);
    size_t *place = places + EXTRA_COUNT;
    FOR_EACH (column, table->columns) {
        for (size_t run = 0; run < table->run_count; run++, place++) {
            *place = SIZE_MAX;
            if (!column->key || run >= column_run_count(table, column))
                continue;
            g_autofree char *numbered = g_strdup_printf("%s[%zu]", column->key, run + 1);
            *place =
                place_of(sheet, column->is_per_run && table->compare != COMPARE_OFF ? numbered
                                                                                    : column->key);
        }
    }
    FOR_EACH (row, table->rows) {
        has[AT_KIND] = has[AT_BACKEND] |= row->kind != NULL;
        has[AT_GROUP] |= row->group && table->layout == LAYOUT_TREE;
    }
    for (size_t i = 0; i < EXTRA_COUNT; i++)
        places[i] = has[i] ? place_of(sheet, extras[i]) : SIZE_MAX;
    return places;
}

static void write_table(Sheet *sheet, const Table *table, size_t section)
{
    g_autofree size_t *places = place_table(sheet, table);
    g_autoptr(GString) path = g_string_new(NULL);
    VECTOR(size_t) path_ends = {0};
    FOR_EACH (row, table->rows) {
        if (row == table->rows.at && table->has_total && table->is_plain_data)
            continue;
        if (places[AT_PATH] != SIZE_MAX) {
            path_ends.length = MIN(path_ends.length, row->depth);
            g_string_truncate(path, path_ends.length ? vector_last(path_ends) : 0);
            g_string_append(g_string_append(path, path_ends.length ? PATH_SEPARATOR : ""),
                            row->name);
            vector_push(path_ends, path->len);
        }
        const Value extras[EXTRA_COUNT] = {value_text(row->kind),   value_text(row->backend),
                                           value_text(row->group),  value_text(row->relation),
                                           value_text(row->status), value_integer(row->heat),
                                           value_text(path->str)};
        const Value *values = table_value(table, (size_t)(row - table->rows.at), 0, 0);
        put(sheet, section, value_text(table->key));
        for (size_t i = 0; i < EXTRA_COUNT; i++)
            put(sheet, places[i], extras[i]);
        for (size_t i = 0; i < table->columns.length * table->run_count; i++)
            put(sheet, places[EXTRA_COUNT + i],
                table->columns.at[i / table->run_count].role == COLUMN_NAME ? value_text(row->name)
                                                                            : values[i]);
        end_row(sheet);
    }
    vector_free(path_ends);
}

static bool is_exported(const Block *block)
{
    return block->kind == BLOCK_TABLE ? block->table->key != NULL
                                      : block->kind == BLOCK_FIELD && block->key;
}

void print_csv(const Report *report, char delimiter, GString *out)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) number = g_string_new(NULL);
    Sheet sheet = {.delimiter = delimiter, .keys = keys, .out = out, .number = number};
    size_t tables = 0;
    bool has_main_table = false;
    bool has_fields = false;
    FOR_EACH (block, report->blocks) {
        tables += is_exported(block) && block->kind == BLOCK_TABLE;
        has_main_table |= is_exported(block) && block->kind == BLOCK_TABLE &&
                          g_str_equal(block->table->key, "rows");
        has_fields |= is_exported(block) && block->kind == BLOCK_FIELD;
    }
    has_fields &= !has_main_table; /* Beside one, they would spoil a plain table. */
    size_t section = tables + has_fields > 1 ? place_of(&sheet, "section") : SIZE_MAX;
    size_t name = has_fields ? place_of(&sheet, "name") : SIZE_MAX;
    size_t value = has_fields ? place_of(&sheet, "value") : SIZE_MAX;
    FOR_EACH (block, report->blocks)
        if (is_exported(block) && block->kind == BLOCK_TABLE)
            g_free(place_table(&sheet, block->table));
    for (guint i = 0; i < keys->len; i++)
        put(&sheet, i, value_text(keys->pdata[i]));
    if (keys->len > 0)
        end_row(&sheet);
    FOR_EACH (block, report->blocks) {
        if (is_exported(block) && block->kind == BLOCK_TABLE) {
            write_table(&sheet, block->table, section);
        } else if (is_exported(block) && has_fields) {
            put(&sheet, name, value_text(block->key));
            put(&sheet, value, block->value);
            end_row(&sheet);
        }
    }
    vector_free(sheet.cells);
}
