/* symbols.c: the table of symbols, and listings of nm. */
#include "backends/cyg-profile/symbols.h"

#include "base/lines.h"

/* The usual format, with what -A, -S, -C and -l add to it; then that of -P. */
#define USUAL_LINE                                                                       \
    "(?:\\S*:\\s*)?(?:0x)?(?<address>[[:xdigit:]]{4,16})\\s+(?:[[:xdigit:]]{4,16}\\s+)?" \
    "(?<type>[tTwWi])\\s+(?<name>[^\\t]*[^\\s])(?:\\t.*)?"
#define PORTABLE_LINE                                                            \
    "(?:\\S*: )?(?<name>\\S.*?) (?<type>[tTwWi]) (?<address>[[:xdigit:]]{1,16})" \
    "(?: [[:xdigit:]]+)?"

void symbol_table_add(SymbolTable *table, uint64_t address, const char *name, bool is_global)
{
    uint32_t index = id_map_get(&table->by_address, address);
    if (index != NO_INDEX && (table->symbols.at[index].is_global || !is_global))
        return;
    if (!table->names)
        table->names = g_string_chunk_new(1 << 14);
    id_map_set(&table->by_address, address, (uint32_t)table->symbols.length);
    /* A version follows an @. */
    vector_push(table->symbols,
                (Symbol){g_string_chunk_insert_len(table->names, name, (gssize)strcspn(name, "@")),
                         is_global});
}

const char *symbol_table_find(const SymbolTable *table, uint64_t address)
{
    uint32_t index = id_map_get(&table->by_address, address);
    return index == NO_INDEX ? NULL : table->symbols.at[index].name;
}

void symbol_table_clear(SymbolTable *table)
{
    id_map_clear(&table->by_address);
    vector_free(table->symbols);
    g_clear_pointer(&table->names, g_string_chunk_free);
}

static bool add_line(SymbolTable *table, const GRegex *format, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(format, line, 0, &match))
        return false;
    g_autofree char *address = g_match_info_fetch_named(match, "address");
    g_autofree char *type = g_match_info_fetch_named(match, "type");
    g_autofree char *name = g_match_info_fetch_named(match, "name");
    symbol_table_add(table, g_ascii_strtoull(address, NULL, 16), name, type[0] == 'T');
    return true;
}

bool symbols_read_listing(SymbolTable *table, const char *path, GError **error)
{
    g_autoptr(GRegex) usual = g_regex_new("^\\s*" USUAL_LINE "\\s*$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) portable = g_regex_new("^\\s*" PORTABLE_LINE "\\s*$", G_REGEX_RAW, 0, NULL);
    g_auto(LineReader) reader = {0};
    /* Each host reads it anew, which a pipe would not allow. */
    if (g_str_equal(path, "-") ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return FAIL(error, _("'%s' is not a regular file; write it with: nm PROGRAM > FILE"), path);
    if (!line_reader_open(&reader, path, error))
        return false;
    GError *cause = NULL;
    bool has_function = false;
    for (const char *line; (line = line_reader_next(&reader, &cause));)
        has_function |= add_line(table, usual, line) || add_line(table, portable, line);
    if (cause) {
        g_propagate_error(error, cause);
        return false;
    }
    return has_function ||
           FAIL(error, _("'%s' names no function; write it with: nm PROGRAM > FILE"), path);
}
