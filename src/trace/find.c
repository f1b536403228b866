#include "trace/find.h"

#include "base/cancel.h"
#include "base/parallel.h"
#include "trace/description.h"
#include "trace/folder.h"

#include <errno.h>
#include <sys/stat.h>

#define FORM_FILE "thapi_metadata.yaml"

/* A folder of streams. */
typedef struct {
    char *path;
    char *host, *uuid;
    uint64_t bytes, metadata_bytes;
    GError *error; /* Why it cannot be read. */
} Folder;

typedef struct {
    const char *root;
    GHashTable *visited;
    VECTOR(Folder) folders;
    unsigned runs; /* Folders that iprof made for a whole job. */
} Search;

bool folder_is_trace(const char *folder)
{
    g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);
    return g_file_test(metadata, G_FILE_TEST_IS_REGULAR);
}

static bool is_new(Search *search, const struct stat *status)
{
    return g_hash_table_add(search->visited, g_strdup_printf("%jx:%jx", (uintmax_t)status->st_dev,
                                                             (uintmax_t)status->st_ino));
}

static bool has_form_file(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, FORM_FILE, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Spares opening every file of a large folder that was named by mistake. */
static bool is_named_like_stream(const char *name)
{
    return g_str_has_prefix(name, "stream") ||
           (strchr(name, '_') && g_ascii_isdigit(name[strlen(name) - 1]));
}

static bool walk(Search *search, const char *path, GError **error)
{
    Folder folder = {0};
    g_autoptr(GPtrArray) names = folder_names(path);
    if (!names)
        g_set_error(&folder.error, THAPI_ERROR, ERROR_FAILED, "%s: %s", path, g_strerror(errno));
    bool has_metadata = folder_is_trace(path);
    bool has_streams = false;
    bool has_hosts = false;
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *entry = g_build_filename(path, name, NULL);
        struct stat status;
        if (stat(entry, &status) != 0)
            continue;
        if (S_ISREG(status.st_mode)) {
            *(g_str_equal(name, "metadata") ? &folder.metadata_bytes : &folder.bytes) +=
                (uint64_t)status.st_size;
            has_streams = has_streams ||
                          (!has_metadata && is_named_like_stream(name) && file_has_magic(entry));
        } else if (S_ISDIR(status.st_mode) && !(has_metadata && g_str_equal(name, "index")) &&
                   is_new(search, &status)) {
            has_hosts = has_hosts || has_form_file(entry);
            if (!cancel_check(error) || !walk(search, entry, error))
                return false;
        }
    }
    search->runs += has_hosts && has_form_file(path);
    if (has_metadata || has_streams || folder.error) {
        folder.path = g_strdup(path);
        vector_push(search->folders, folder);
    }
    return true;
}

typedef struct {
    Field field;
    char *host;
    bool found;
} Peek;

static void on_peeked_event(void *closure, const Event *event)
{
    Peek *peek = closure;
    Bytes name = event_text(event, peek->field);
    if (!peek->found && name.size > 0)
        peek->host = g_strndup((const char *)name.data, name.size);
    peek->found = true;
}

static Binding bind_peek(void *data, const EventClass *class)
{
    Peek *peek = data;
    if (peek->found)
        return (Binding){0};
    /* Streams of two classes may be bound before either delivers; the name is first in both. */
    peek->field = event_class_run(class, "hostname");
    return (Binding){on_peeked_event, peek};
}

/* In THAPI's saved forms the host is a field of each event. */
static char *peek_host(const char *path)
{
    Peek peek = {0};
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_ptr_array_add(folders, (char *)path);
    ReadSummary summary = {0};
    direct_read(&(Recording){.folders = folders},
                &(EventSink){.bind = bind_peek, .data = &peek, .stop = &peek.found}, &summary,
                NULL);
    losses_clear(&summary.losses);
    return peek.host;
}

/* A last resort: iprof writes HOST/ust/... and HOST/trace. */
static char *guess_host(const char *path)
{
    g_autofree char *absolute = realpath(path, NULL);
    g_auto(GStrv) steps = g_strsplit(absolute ? absolute : path, "/", -1);
    guint count = g_strv_length(steps);
    for (guint i = count; i-- > 1;)
        if (g_str_equal(steps[i], "ust") || (i + 1 == count && g_str_has_prefix(steps[i], "trace")))
            return g_strdup(steps[i - 1]);
    return g_strdup(count ? steps[count - 1] : path);
}

static bool identify(size_t index, unsigned worker G_GNUC_UNUSED, void *data,
                     GError **error G_GNUC_UNUSED)
{
    Folder *folder = &((Search *)data)->folders.at[index];
    g_autoptr(Description) description =
        folder->error ? NULL : description_read(folder->path, DESCRIBE_HEAD, &folder->error);
    if (description) {
        folder->uuid = g_strdup(description->uuid ? description->uuid : folder->path);
        folder->host =
            description->hostname ? g_strdup(description->hostname) : peek_host(folder->path);
    }
    if (!folder->host)
        folder->host = guess_host(folder->path);
    return true;
}

static int compare_folders(const void *left, const void *right)
{
    const Folder *a = left;
    const Folder *b = right;
    int order = strcmp(a->host, b->host);
    order = order ? order : g_strcmp0(a->uuid, b->uuid);
    order = order ? order : COMPARE(b->metadata_bytes, a->metadata_bytes);
    return order ? order : strcmp(a->path, b->path);
}

static void group_by_host(Search *search, TraceHosts *hosts)
{
    vector_sort(search->folders, compare_folders);
    FOR_EACH (folder, search->folders) {
        bool is_new_host =
            folder == search->folders.at || !g_str_equal(folder[-1].host, folder->host);
        if (is_new_host)
            vector_push(*hosts, (TraceHost){.name = g_strdup(folder->host)});
        TraceHost *host = &vector_last(*hosts);
        if (folder->error) {
            losses_add(&host->losses, LOSS_HOST, 1, folder->error->message);
            continue;
        }
        if (is_new_host || g_strcmp0(folder[-1].uuid, folder->uuid) != 0)
            vector_push(host->recordings,
                        (Recording){.folders = g_ptr_array_new_with_free_func(g_free)});
        g_ptr_array_add(vector_last(host->recordings).folders, g_strdup(folder->path));
        vector_last(host->recordings).bytes += folder->bytes;
        host->bytes += folder->bytes;
    }
}

static void search_clear(Search *search)
{
    FOR_EACH (folder, search->folders) {
        g_free(folder->path);
        g_free(folder->host);
        g_free(folder->uuid);
        g_clear_error(&folder->error);
    }
    vector_free(search->folders);
    g_hash_table_unref(search->visited);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

bool trace_find(const char *root, unsigned jobs, TraceHosts *hosts, GError **error)
{
    g_auto(Search) search = {
        .root = root, .visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    struct stat status;
    if (stat(root, &status) != 0)
        return FAIL(error, _("cannot open %s: %s"), root, g_strerror(errno));
    is_new(&search, &status);
    if (!walk(&search, root, error))
        return false;
    if (search.folders.length == 0)
        return FAIL(error, _("no trace in %s: no folder there has CTF metadata or streams"), root);
    if (search.runs > 1)
        return FAIL(error, _("%s holds %u runs; name one of them, or each"), root, search.runs);
    if (!parallel_for(search.folders.length, jobs, identify, &search, error))
        return false;
    group_by_host(&search, hosts);
    return true;
}

void trace_host_clear(TraceHost *host)
{
    FOR_EACH (recording, host->recordings)
        g_ptr_array_unref(recording->folders);
    vector_free(host->recordings);
    losses_clear(&host->losses);
    g_clear_pointer(&host->name, g_free);
}

void trace_hosts_clear(TraceHosts *hosts)
{
    FOR_EACH (host, *hosts)
        trace_host_clear(host);
    vector_free(*hosts);
}

char *trace_find_newest(GError **error)
{
    const char *home = g_getenv("THAPI_HOME");
    g_autofree char *folder =
        g_build_filename(home && *home ? home : g_get_home_dir(), "thapi-traces", NULL);
    g_autoptr(GPtrArray) names = folder_names(folder);
    char *newest = NULL;
    Wide newest_ns = 0;
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        struct stat status;
        if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
            continue;
        Wide modified_ns = (Wide)status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
        if (!newest || modified_ns >= newest_ns) {
            g_free(newest);
            newest = g_steal_pointer(&path);
            newest_ns = modified_ns;
        }
    }
    if (!newest)
        g_set_error(error, THAPI_ERROR, ERROR_FAILED,
                    _("no trace was named, and %s has none; record one with iprof -s --no-analysis "
                      "-- PROGRAM"),
                    folder);
    return newest;
}
