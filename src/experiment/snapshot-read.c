/* snapshot-read.c: reads a snapshot host by host, and trusts none of it. */
#include "base/bounds.h"
#include "base/cancel.h"
#include "experiment/snapshot-format.h"
#include "experiment/snapshot.h"
#include "trace/folder.h"

/* A file may unpack to this much memory. Sound ones take tens of times their size. */
enum { FREE_BYTES = 64 << 20, MOST_EXPANSION = 500 };

typedef struct {
    z_stream stream;
    const uint8_t *end;
    bool is_between_members;
    size_t room;
} Inflater;

static void inflater_clear(Inflater *input)
{
    inflateEnd(&input->stream);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inflater, inflater_clear)

static void inflater_init(Inflater *input, const uint8_t *bytes, size_t size)
{
    *input = (Inflater){.stream.next_in = bytes,
                        .end = size ? bytes + size : bytes,
                        .room = FREE_BYTES + size * MOST_EXPANSION};
    inflateInit2(&input->stream, GZIP_WINDOW_BITS); /* If this fails, so does inflate(). */
}

static int inflate_members(Inflater *input)
{
    z_stream *stream = &input->stream;
    while (stream->avail_out > 0) {
        if (input->is_between_members && stream->next_in == input->end)
            return Z_BUF_ERROR;
        if (input->is_between_members)
            inflateReset(stream);
        stream->avail_in = (uInt)MIN(input->end - stream->next_in, INT_MAX);
        int status = inflate(stream, Z_NO_FLUSH);
        input->is_between_members = status == Z_STREAM_END;
        if (status != Z_OK && status != Z_STREAM_END)
            return status;
    }
    return Z_OK;
}

/* Returns Z_OK if it filled the buffer, Z_BUF_ERROR if the input ended, or another of zlib's. */
static int inflater_fill(Inflater *input, void *buffer, size_t size)
{
    input->stream.next_out = buffer;
    input->stream.avail_out = (uInt)size;
    int status = inflate_members(input);
    input->stream.next_out = NULL;
    return status;
}

static bool check_status(int status, GError **error)
{
    if (status == Z_BUF_ERROR)
        return FAIL(error, _("the snapshot is cut short"));
    return status == Z_OK || unpack_fail("gzip", error);
}

static bool read_magic(Inflater *input, GError **error)
{
    char magic[sizeof SNAPSHOT_MAGIC - 1];
    int status = inflater_fill(input, magic, sizeof magic);
    if (status == Z_BUF_ERROR && input->stream.total_in >= 2) /* It has gzip's own magic. */
        return check_status(status, error);
    return (status == Z_OK && memcmp(magic, SNAPSHOT_MAGIC, sizeof magic) == 0) ||
           FAIL(error, _("it is neither a trace folder nor a snapshot"));
}

static bool read_number(Inflater *input, size_t size, uint64_t *number, GError **error)
{
    *number = 0;
    int status = inflater_fill(input, number, size);
    *number = GUINT64_FROM_LE(*number);
    return check_status(status, error);
}

static Profile *read_profile(Inflater *input, GError **error)
{
    /* What a host and the items of its lists take in memory; cells and histograms claim more. */
    enum { HOST_BYTES = 4096, ITEM_EXPANSION = 4 };
    uint64_t size = 0;
    if (!read_number(input, sizeof size, &size, error) ||
        !unpack_claim(&input->room,
                      size > MAX_SNAPSHOT_BYTES ? SIZE_MAX : HOST_BYTES + size * ITEM_EXPANSION,
                      error))
        return NULL;
    void *buffer = g_malloc(size);
    g_autoptr(GBytes) bytes = g_bytes_new_take(buffer, size);
    if (!check_status(inflater_fill(input, buffer, size), error))
        return NULL;
    g_autoptr(GVariant) packed = unpack_from_bytes(bytes, PROFILE_TYPE);
    if (!packed) {
        unpack_fail("hosts", error);
        return NULL;
    }
    return profile_unpack(packed, &input->room, error);
}

static bool read_host(Inflater *input, Experiment *experiment, GError **error)
{
    Profile *profile = read_profile(input, error);
    if (!profile)
        return false;
    const Host *host =
        vector_push(experiment->hosts,
                    (Host){.source.name = g_strdup(profile->facts.name), .profile = profile});
    return host == experiment->hosts.at || strcmp(host[-1].source.name, host->source.name) < 0 ||
           unpack_fail("hosts", error);
}

/* Reading past the last host checks its gzip trailer too. */
static bool read_end(Inflater *input, GError **error)
{
    char extra = 0;
    int status = inflater_fill(input, &extra, 1);
    if (status == Z_OK)
        return unpack_fail("hosts", error);
    return (status == Z_BUF_ERROR && input->is_between_members) || check_status(status, error);
}

bool snapshot_parse(const void *bytes, size_t size, Experiment *experiment, GError **error)
{
    g_auto(Inflater) input = {0};
    inflater_init(&input, bytes, size);
    uint64_t version = 0;
    uint64_t host_count = 0;
    experiment->is_snapshot = true;
    if (!read_magic(&input, error) || !read_number(&input, sizeof(uint32_t), &version, error))
        return false;
    if (version > SNAPSHOT_VERSION)
        return FAIL(error,
                    _("the snapshot has version %u, and %s reads none newer than %d; upgrade it"),
                    (unsigned)version, PACKAGE_STRING, SNAPSHOT_VERSION);
    if (!read_number(&input, sizeof(uint32_t), &host_count, error))
        return false;
    if (version == 0 || host_count == 0)
        return unpack_fail("head", error);
    for (uint64_t i = 0; i < host_count; i++)
        if (!cancel_check(error) || !read_host(&input, experiment, error))
            return false;
    return read_end(&input, error);
}

bool snapshot_read(const char *path, Experiment *experiment, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return false;
    if (snapshot_parse(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), experiment,
                       error))
        return true;
    g_prefix_error(error, _("cannot open %s: "), path);
    return false;
}

bool file_is_snapshot(const char *path)
{
    uint8_t start[4096];
    gssize size =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_read_at(path, 0, start, sizeof start) : 0;
    g_auto(Inflater) input = {0};
    inflater_init(&input, start, (size_t)MAX(size, 0));
    return read_magic(&input, NULL);
}
