/* export-folded.c: a line per call path, "caller;callee COUNT", as flame graph tools read it. */
#include "analysis/flames.h"
#include "base/escape.h"
#include "report/export.h"

static void append_name(GString *path, const char *name)
{
    size_t start = path->len;
    escape_terminal(path, name);
    g_strdelimit(path->str + start, ";", ':'); /* The format has no escapes. */
}

bool export_folded(const Table *table, Output *output, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) path = g_string_new(NULL);
    g_autofree size_t *path_ends = g_new0(size_t, table->rows.length + 1); /* By depth. */
    g_autofree int64_t *amounts = flame_own_amounts(table, 0);
    for (size_t i = 1; i < table->rows.length; i++) {
        const Row *row = &table->rows.at[i];
        g_string_append(g_string_truncate(path, path_ends[row->depth]), row->depth ? ";" : "");
        append_name(path, row->name);
        path_ends[row->depth + 1] = path->len;

        const int64_t *own = amounts + i * table->run_count;
        bool has_any = false;
        for (size_t run = 0; run < table->run_count; run++)
            has_any |= own[run] > 0;
        if (!has_any)
            continue;
        g_string_append(text, path->str);
        for (size_t run = 0; run < table->run_count; run++)
            append_integer(g_string_append_c(text, ' '), own[run]);
        if (!output_drain_if_full(output, g_string_append_c(text, '\n'), error))
            return false;
    }
    return output_drain(output, text, error);
}
