#include "experiment/rank-map.h"

#include "base/lines.h"
#include "base/units.h"

typedef enum { HOST, PID, RANK, COLUMN_COUNT } Column;

typedef struct {
    GHashTable *ranks;
    guint places[COLUMN_COUNT]; /* Of the columns in a row. */
    guint width;
} Map;

static GPtrArray *split_row(const char *line)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) parts = g_strsplit_set(line, " \t,;|\"'", -1);
    for (char **part = parts; *part && **part != '#'; part++)
        if (**part)
            g_ptr_array_add(words, g_ascii_strdown(*part, -1));
    return words;
}

/* A heading may name the columns in any order, among others. */
static bool take_heading(Map *map, const GPtrArray *words)
{
    static const char *const names[COLUMN_COUNT] = {"host", "pid", "rank"};
    guint places[COLUMN_COUNT];
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        for (places[column] = 0; places[column] < words->len; places[column]++)
            if (g_str_has_prefix(words->pdata[places[column]], names[column]))
                break;
        if (places[column] == words->len)
            return false;
    }
    memcpy(map->places, places, sizeof places);
    map->width = words->len;
    return true;
}

static bool take_row(Map *map, const GPtrArray *words, GError **error)
{
    int64_t pid = 0;
    int64_t rank = 0;
    if (words->len != map->width)
        return FAIL(error, _("expected a host, a pid and a rank"));
    if (!integer_parse(words->pdata[map->places[PID]], 0, UINT32_MAX, &pid, error) ||
        !integer_parse(words->pdata[map->places[RANK]], 0, INT32_MAX, &rank, error))
        return false;
    g_autofree char *key =
        g_strdup_printf("%s %" PRId64, (const char *)words->pdata[map->places[HOST]], pid);
    size_t earlier = GPOINTER_TO_SIZE(g_hash_table_lookup(map->ranks, key));
    if (earlier && earlier != (size_t)rank + 1)
        return FAIL(error, _("this process has another rank on an earlier line"));
    g_hash_table_insert(map->ranks, g_steal_pointer(&key), GSIZE_TO_POINTER((size_t)rank + 1));
    return true;
}

GHashTable *rank_map_read(const char *path, GError **error)
{
    g_auto(LineReader) reader = {0};
    if (!line_reader_open(&reader, path, error))
        return NULL;
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Map map = {ranks, {HOST, PID, RANK}, COLUMN_COUNT};
    GError *failure = NULL;
    for (const char *line; !failure && (line = line_reader_next(&reader, &failure));) {
        g_autoptr(GPtrArray) words = split_row(line);
        if (words->len > 0 && !take_heading(&map, words) && !take_row(&map, words, &failure))
            line_reader_locate(&reader, &failure);
    }
    if (!failure && g_hash_table_size(ranks) == 0)
        g_set_error(&failure, THAPI_ERROR, ERROR_FAILED, _("%s has no row of host, pid and rank"),
                    path);
    if (failure) {
        g_propagate_error(error, failure);
        return NULL;
    }
    return g_steal_pointer(&ranks);
}
