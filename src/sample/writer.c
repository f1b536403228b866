#include "sample/writer.h"

#include "base/vector.h"
#include "trace/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* SIGKILL can cut a write between two pages, and babeltrace2 opens no trace with a cut packet.
 * So no packet crosses a page. */
enum { PACKET_BYTES = 4096 };

typedef struct __attribute__((packed)) {
    uint32_t magic, stream_id;
    uint64_t begin_ns, end_ns, content_bits, packet_bits, sequence;
} PacketHead;

typedef struct __attribute__((packed)) {
    uint16_t id;
    uint64_t time_ns;
    int32_t pid;
} EventHead;

typedef struct {
    PacketHead head;
    uint8_t events[PACKET_BYTES - sizeof(PacketHead)];
} PacketPage;

struct Writer {
    char *path;
    int fd;
    int32_t pid;
    uint64_t packets_written;
    VECTOR(PacketPage) pending;
};

/* Takes the UUID, the byte order, the host, and the clock's offset in seconds and nanoseconds. */
#define METADATA_HEAD                                                                             \
    "/* CTF 1.8 */\n\n"                                                                           \
    "typealias integer { size = 8; align = 8; signed = false; } := uint8_t;\n"                    \
    "typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"                  \
    "typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"                  \
    "typealias integer { size = 32; align = 8; signed = true; } := int32_t;\n"                    \
    "typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"                  \
    "typealias integer { size = 64; align = 8; signed = false; base = 16; } := handle_t;\n\n"     \
    "trace {\n\tmajor = 1;\n\tminor = 8;\n\tuuid = \"%s\";\n\tbyte_order = %s;\n"                 \
    "\tpacket.header := struct { uint32_t magic; uint32_t stream_id; };\n};\n\n"                  \
    "env {\n\ttracer_name = \"thapi-sample\";\n\thostname = \"%s\";\n};\n\n"                      \
    "clock {\n\tname = \"monotonic\";\n\tfreq = 1000000000;\n\tabsolute = true;\n"                \
    "\toffset_s = %" PRId64 ";\n\toffset = %" PRId64 ";\n};\n\n"                                  \
    "typealias integer {\n\tsize = 64; align = 8; signed = false;\n"                              \
    "\tmap = clock.monotonic.value;\n} := timestamp_t;\n\n"                                       \
    "stream {\n\tid = 0;\n\tpacket.context := struct {\n"                                         \
    "\t\ttimestamp_t timestamp_begin;\n\t\ttimestamp_t timestamp_end;\n"                          \
    "\t\tuint64_t content_size;\n\t\tuint64_t packet_size;\n\t\tuint64_t packet_seq_num;\n\t};\n" \
    "\tevent.header := struct { uint16_t id; timestamp_t timestamp; };\n"                         \
    "\tevent.context := struct { int32_t _vpid; };\n};\n"

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t writer_now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* Returns the time since the epoch at which our clock read 0, from the least disturbed try. */
static int64_t measure_epoch_ns(void)
{
    int64_t epoch_ns = 0;
    int64_t shortest_ns = INT64_MAX;
    for (int i = 0; i < 16; i++) {
        int64_t before_ns = writer_now_ns();
        int64_t real_ns = clock_ns(CLOCK_REALTIME);
        int64_t taken_ns = writer_now_ns() - before_ns;
        if (taken_ns < shortest_ns) {
            shortest_ns = taken_ns;
            epoch_ns = real_ns - (before_ns + taken_ns / 2);
        }
    }
    return MAX(epoch_ns, 0);
}

static bool fail_to_write(const char *path, int cause, GError **error)
{
    g_set_error(error, G_FILE_ERROR,
                g_file_error_from_errno(cause == EDQUOT || cause == EFBIG ? ENOSPC : cause),
                _("cannot write %s: %s"), path, g_strerror(cause));
    return false;
}

/* Returns how many bytes were written; if not all, errno says why. */
static size_t write_fully(int fd, const void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            break;
        done += (size_t)MAX(count, 0);
    }
    return done;
}

static bool write_metadata(const char *folder, const char *host, GError **error)
{
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *quoted_host = g_strescape(host, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t epoch_ns = measure_epoch_ns();
    g_string_printf(text, METADATA_HEAD, uuid, G_BYTE_ORDER == G_BIG_ENDIAN ? "be" : "le",
                    quoted_host, epoch_ns / NS_PER_SECOND, epoch_ns % NS_PER_SECOND);
    record_declare_all(text);

    /* Readers pass over a dot file. */
    g_autofree char *draft = g_build_filename(folder, ".metadata", NULL);
    g_autofree char *path = g_build_filename(folder, "metadata", NULL);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_to_write(path, errno, error);
    int cause = write_fully(fd, text->str, text->len) < text->len ? errno : 0;
    if (close(fd) != 0 || (cause == 0 && rename(draft, path) != 0))
        cause = errno;
    if (cause != 0)
        unlink(draft);
    return cause == 0 || fail_to_write(path, cause, error);
}

static char *recording_folder(const char *root, const char *host, unsigned number)
{
    g_autofree char *name = g_strdelimit(g_strdup(host), "/", '_');
    return g_strdup_printf("%s/%s/samples-%u", root, name, number);
}

bool writer_has_recorded(const char *root, const char *host)
{
    g_autofree char *first = recording_folder(root, host, 1);
    return g_file_test(first, G_FILE_TEST_EXISTS);
}

static char *make_recording_folder(const char *root, const char *host, GError **error)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *folder = recording_folder(root, host, number);
        g_autofree char *parent = g_path_get_dirname(folder);
        bool has_parent = g_mkdir_with_parents(parent, 0777) == 0;
        if (has_parent && mkdir(folder, 0777) == 0)
            return g_steal_pointer(&folder);
        if (!has_parent || errno != EEXIST) {
            fail_to_write(root, errno, error);
            return NULL;
        }
    }
}

Writer *writer_open(const char *root, const char *host, GError **error)
{
    g_autofree char *folder = make_recording_folder(root, host, error);
    if (!folder)
        return NULL;
    if (!write_metadata(folder, host, error)) {
        rmdir(folder);
        return NULL;
    }
    g_autoptr(Writer) writer = g_new0(Writer, 1);
    writer->pid = getpid();
    writer->path = g_build_filename(folder, "stream", NULL);
    writer->fd = open(writer->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (writer->fd < 0) {
        fail_to_write(writer->path, errno, error);
        return NULL;
    }
    return g_steal_pointer(&writer);
}

void writer_add(Writer *writer, int64_t time_ns, const Record *record)
{
    EventHead head = {(uint16_t)record->kind, (uint64_t)time_ns, writer->pid};
    size_t size = sizeof head + record->size;
    size_t count = writer->pending.length;
    if (count == 0 || vector_last(writer->pending).head.content_bits / 8 + size > PACKET_BYTES) {
        vector_extend(writer->pending, count + 1);
        writer->pending.at[count].head = (PacketHead){.magic = PACKET_MAGIC,
                                                      .begin_ns = head.time_ns,
                                                      .content_bits = 8 * sizeof(PacketHead),
                                                      .packet_bits = 8 * sizeof(PacketPage),
                                                      .sequence = writer->packets_written + count};
    }
    PacketPage *packet = &vector_last(writer->pending);
    uint8_t *at = packet->events + (packet->head.content_bits / 8 - sizeof(PacketHead));
    memcpy(at, &head, sizeof head);
    memcpy(at + sizeof head, record->payload, record->size);
    packet->head.content_bits += 8 * size;
    packet->head.end_ns = head.time_ns;
}

bool writer_flush(Writer *writer, GError **error)
{
    size_t size = vector_bytes(writer->pending);
    size_t done = write_fully(writer->fd, writer->pending.at, size);
    writer->packets_written += done / PACKET_BYTES;
    writer->pending.length = 0;
    if (done == size)
        return true;
    int cause = errno;
    if (ftruncate(writer->fd, (off_t)(writer->packets_written * PACKET_BYTES)) != 0)
        cause = errno;
    return fail_to_write(writer->path, cause, error);
}

void writer_free(Writer *writer)
{
    if (!writer)
        return;
    if (writer->fd >= 0)
        close(writer->fd);
    vector_free(writer->pending);
    g_free(writer->path);
    g_free(writer);
}
