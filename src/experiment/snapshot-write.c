/* snapshot-write.c: each host is a gzip member of its own, so that its owner compresses it. */
#include "base/bounds.h"
#include "base/parallel.h"
#include "experiment/snapshot-format.h"
#include "experiment/snapshot.h"

/* Of each thread's hosts, this many are packed before any is written. */
enum { HOSTS_PER_ROUND = 64 };

/* Returns a gzip member of the two parts. It holds no name, time or system. */
static GBytes *compress_parts(const void *head, size_t head_size, const void *body, size_t size)
{
    enum { MEMORY_LEVEL = 8, UNKNOWN_SYSTEM = 255 };
    z_stream stream = {0};
    gz_header header = {.os = UNKNOWN_SYSTEM};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_log("GLib", G_LOG_LEVEL_ERROR, "zlib"); /* As when GLib runs out of memory. */
    deflateSetHeader(&stream, &header);
    stream.avail_out = (uInt)deflateBound(&stream, head_size + size);
    uint8_t *member = stream.next_out = g_malloc(stream.avail_out);
    stream.next_in = head;
    stream.avail_in = (uInt)head_size;
    deflate(&stream, Z_NO_FLUSH);
    stream.next_in = body;
    stream.avail_in = (uInt)size;
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return g_bytes_new_take(g_realloc(member, stream.total_out), stream.total_out);
}

typedef struct {
    Experiments *experiments;
    VECTOR(Host *) hosts;
    GVariant **members; /* By host: its number and its bytes. */
} Round;

static bool pack_host(size_t index, unsigned worker G_GNUC_UNUSED, void *data, GError **error)
{
    Round *round = data;
    Host *host = round->hosts.at[index];
    const Profile *profile = host_acquire(round->experiments, host, KEEP_SNAPSHOT, error);
    g_autoptr(GBytes) packed = profile ? pack_to_bytes(profile_pack(profile)) : NULL;
    host_release(round->experiments, host);
    if (!packed)
        return false;
    size_t size = g_bytes_get_size(packed);
    if (size > MAX_SNAPSHOT_BYTES)
        return FAIL_WITH(error, ERROR_LIMIT, _("the totals of %s are past the limit of %d MiB"),
                         host->source.name, MAX_SNAPSHOT_BYTES >> 20);
    uint64_t stated = GUINT64_TO_LE(size);
    g_autoptr(GBytes) member =
        compress_parts(&stated, sizeof stated, g_bytes_get_data(packed, NULL), size);
    round->members[index] = g_variant_ref_sink(g_variant_new(
        "(u*)", host->number, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, member, TRUE)));
    return true;
}

/* Returns the members of the hosts numbered [first, end) of this rank and those below it. */
static GPtrArray *gather_members(Experiments *experiments, size_t experiment, uint32_t first,
                                 uint32_t end, GError **error)
{
    Round round = {experiments};
    FOR_EACH (host, experiments->list.at[experiment]->hosts)
        if (host->owner == OWN_HOST && host->number >= first && host->number < end)
            vector_push(round.hosts, host);
    g_autofree GVariant **members = round.members = g_new0(GVariant *, round.hosts.length + 1);
    GError *failure = NULL;
    parallel_for(round.hosts.length, experiments->options.jobs, pack_host, &round, &failure);
    g_autoptr(GPtrArray) items = cluster_new_items();
    for (size_t i = 0; i < round.hosts.length; i++)
        if (members[i])
            g_ptr_array_add(items, members[i]);
    vector_free(round.hosts);
    return cluster_gather(experiments, items, failure, error) ? g_steal_pointer(&items) : NULL;
}

static GVariant *serve_members(Experiments *experiments, GVariant *arguments, GError **error)
{
    uint32_t experiment = 0;
    uint32_t first = 0;
    uint32_t end = 0;
    g_variant_get(arguments, "(uuu)", &experiment, &first, &end);
    g_autoptr(GPtrArray) items = gather_members(experiments, experiment, first, end, error);
    return items ? cluster_pack_items(items) : NULL;
}

const Task snapshot_task = {"snapshot", serve_members};

static int compare_numbers(const void *left, const void *right)
{
    uint32_t a = 0;
    uint32_t b = 0;
    g_variant_get_child(*(GVariant *const *)left, 0, "u", &a);
    g_variant_get_child(*(GVariant *const *)right, 0, "u", &b);
    return COMPARE(a, b);
}

static bool write_hosts(Experiments *experiments, size_t experiment, uint32_t first, uint32_t end,
                        Output *output, GError **error)
{
    cluster_ask(experiments, &snapshot_task,
                g_variant_new("(uuu)", (uint32_t)experiment, first, end));
    g_autoptr(GPtrArray) items = gather_members(experiments, experiment, first, end, error);
    if (!items)
        return false;
    g_ptr_array_sort(items, compare_numbers);
    for (guint i = 0; i < items->len; i++) {
        g_autoptr(GVariant) member = g_variant_get_child_value(items->pdata[i], 1);
        fwrite(g_variant_get_data(member), 1, g_variant_get_size(member), output_stream(output));
    }
    return output_check(output, error);
}

bool snapshot_write(Experiments *experiments, size_t experiment, Output *output, GError **error)
{
    uint32_t count = (uint32_t)experiments->list.at[experiment]->hosts.length;
    SnapshotHead head = {.version = GUINT32_TO_LE(SNAPSHOT_VERSION),
                         .host_count = GUINT32_TO_LE(count)};
    memcpy(head.magic, SNAPSHOT_MAGIC, sizeof head.magic);
    g_autoptr(GBytes) member = compress_parts(&head, sizeof head, NULL, 0);
    fwrite(g_bytes_get_data(member, NULL), 1, g_bytes_get_size(member), output_stream(output));
    uint64_t ranks = experiments->transport ? experiments->transport->size : 1;
    uint32_t step = (uint32_t)MIN(count, ranks * experiments->options.jobs * HOSTS_PER_ROUND);
    for (uint32_t first = 1; first <= count; first += step)
        if (!write_hosts(experiments, experiment, first, first + step, output, error))
            return false;
    return true;
}
