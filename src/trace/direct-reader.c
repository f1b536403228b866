/* direct-reader.c: groups a recording's files into streams, and merges those in time order. */
#include "base/parallel.h"
#include "trace/cursor.h"

#include <unistd.h>

/* Streams share a budget for their buffers: a host has hundreds. */
enum { PREFETCH_BYTES = 128 };
enum { ALL_BUFFERS_BYTES = 1 << 20, LEAST_BUFFER_BYTES = 48 << 10, MOST_BUFFER_BYTES = 256 << 10 };

/* A smaller recording is read before a thread would pay. */
enum { LEAST_READ_AHEAD_BYTES = 4 << 20 };

/* A file, with its first packet's word on which stream it belongs to. */
typedef struct {
    const StreamFile *file;
    Packet first;
} Chunk;

typedef VECTOR(Chunk) Chunks;
typedef VECTOR(Cursor) Cursors;

/* A cursor's due time above its number, so that one comparison also breaks ties. */
typedef unsigned __int128 Turn;
#define NEVER (~(Turn)0)

static const char *base_name(const Chunk *chunk)
{
    return strrchr(chunk->file->path, '/');
}

static int compare_streams(const Chunk *a, const Chunk *b)
{
    if (a->first.stream != b->first.stream)
        return COMPARE(a->first.stream->class->id, b->first.stream->class->id);
    if (a->first.instance != b->first.instance)
        return COMPARE(a->first.instance, b->first.instance);
    return a->first.instance == UINT64_MAX ? strcmp(base_name(a), base_name(b)) : 0;
}

/* Of two copies, the longer comes first. */
static int compare_chunks(const void *left, const void *right)
{
    const Chunk *a = left;
    const Chunk *b = right;
    if (compare_streams(a, b) != 0)
        return compare_streams(a, b);
    if (a->first.sequence != b->first.sequence)
        return COMPARE(a->first.sequence, b->first.sequence);
    if (a->first.begin_cycles != b->first.begin_cycles)
        return COMPARE(a->first.begin_cycles, b->first.begin_cycles);
    return a->file->size != b->file->size ? COMPARE(b->file->size, a->file->size)
                                          : COMPARE(a->file, b->file);
}

/* Returns false for a file of which no stream class is known. */
static bool identify(const Plans *plans, Chunk *chunk)
{
    uint8_t start[PACKET_HEADER_MOST_BYTES + CURSOR_LOOKAHEAD] = {0};
    const StreamFile *file = chunk->file;
    gssize got = file_read_at(file->path, 0, start, PACKET_HEADER_MOST_BYTES);
    bool is_sound =
        got > 0 && plans_read_packet(plans, (Bytes){start, (size_t)got}, file->size, &chunk->first);
    if (!is_sound) /* Later packets may be whole. */
        chunk->first = (Packet){.stream = got > 0 && file->indexed_size
                                              ? plans_stream(plans, file->indexed_class)
                                              : NULL};
    if (!is_sound || !field_exists(plans->instance))
        chunk->first.instance = UINT64_MAX;
    return chunk->first.stream != NULL;
}

static void lose_stream(Reading *reading, const StreamFile *file)
{
    const EventSink *sink = reading->sink;
    losses_add(&reading->summary->losses, file->size ? LOSS_STREAM_CUT : LOSS_STREAM_MISSING, 1,
               file->path);
    if (sink->gap)
        sink->gap(sink->data, true, 0, file->indexed_size ? file->indexed_class : ANY_STREAM_CLASS);
}

/* A file is no loss if a copy of its chunk has it: one of the same name that begins alike. */
static bool has_copy(const Chunks *chunks, const StreamFile *file)
{
    FOR_EACH (chunk, *chunks)
        if (file->indexed_size && chunk->first.begin_cycles == file->indexed_first_cycles &&
            g_str_equal(base_name(chunk), strrchr(file->path, '/')))
            return true;
    return false;
}

static void make_cursors(Reading *reading, const StreamFiles *files, Cursors *cursors)
{
    Chunks chunks = {0};
    VECTOR(const StreamFile *) unreadable = {0};
    FOR_EACH (file, *files) {
        Chunk chunk = {.file = file};
        if (identify(reading->plans, &chunk))
            vector_push(chunks, chunk);
        else if (file->has_index || file_has_magic(file->path) ||
                 (file->size && access(file->path, R_OK) != 0))
            vector_push(unreadable, file);
    }
    FOR_EACH (file, unreadable)
        if (!has_copy(&chunks, *file))
            lose_stream(reading, *file);
    vector_sort(chunks, compare_chunks);
    FOR_EACH (chunk, chunks) {
        if (chunk == chunks.at || compare_streams(chunk - 1, chunk) != 0)
            vector_push(*cursors, (Cursor){.reading = reading, .stream = chunk->first.stream});
        vector_push(vector_last(*cursors).files, chunk->file);
    }
    vector_free(unreadable);
    vector_free(chunks);
}

static ALWAYS_INLINE Turn turn_of(const Cursor *cursor, size_t number)
{
    return (Turn)cursor->cycles << 64 | number;
}

/* `tree` is a tournament: leaf `leaves + n` is the turn of cursor n, and each node above holds the
 * earlier of its two children. Returns the earliest turn. */
static ALWAYS_INLINE Turn replay(Turn *tree, size_t leaf, Turn turn)
{
    for (; leaf > 1; leaf /= 2) {
        tree[leaf] = turn;
        Turn rival = tree[leaf ^ 1];
        turn = rival < turn ? rival : turn;
    }
    return turn;
}

/* Returns the earliest turn but that of the winner, whose leaf this is. */
static ALWAYS_INLINE Turn runner_up(const Turn *tree, size_t leaf)
{
    Turn turn = NEVER;
    for (; leaf > 1; leaf /= 2)
        turn = tree[leaf ^ 1] < turn ? tree[leaf ^ 1] : turn;
    return turn;
}

static void merge(Reading *reading, Cursor *cursors, size_t count)
{
    g_autofree Turn *tree = g_new(Turn, 2 * count);
    memset(tree, 0xFF, 2 * count * sizeof *tree);
    Turn next = NEVER;
    for (size_t i = 0; i < count; i++) {
        cursors[i].number = i;
        cursor_start(&cursors[i]);
        next =
            replay(tree, count + i, cursors[i].state == AT_END ? NEVER : turn_of(&cursors[i], i));
    }

    const int64_t epoch_ns = reading->plans->epoch_ns;
    const bool *stop = reading->sink->stop;
    uint64_t events = 0;
    Event event;
    while (next != NEVER) {
        size_t number = (size_t)next;
        Cursor *cursor = &cursors[number];
        Turn rival = runner_up(tree, count + number);
        uint64_t until_cycles = (uint64_t)(rival >> 64) - ((size_t)rival < number);
        HeaderKind kind = cursor->stream->header.kind;
        bool is_done =
            kind == HEADER_LARGE
                ? cursor_run(cursor, HEADER_LARGE, &event, until_cycles, epoch_ns, &events)
                : cursor_run(cursor, kind, &event, until_cycles, epoch_ns, &events);
        if (G_UNLIKELY(!is_done)) {
            cursor_step_carefully(cursor, &event);
            if (reading->error || (stop && *stop))
                break;
        }
        /* The processor follows only a few streams by itself. */
        if (cursor->state == AT_EVENT && cursor->limit - cursor->at > PREFETCH_BYTES)
            __builtin_prefetch(cursor->at + PREFETCH_BYTES);
        next =
            replay(tree, count + number, cursor->state == AT_END ? NEVER : turn_of(cursor, number));
    }
    reading->summary->events += events;
}

bool direct_read(const Recording *recording, const EventSink *sink, ReadSummary *summary,
                 GError **error)
{
    /* LTTng only ever appends to metadata, so the fullest describes every chunk. */
    g_autoptr(Plans) plans = plans_new(recording->folders->pdata[0], sink, error);
    if (!plans)
        return false;
    Reading reading = {.plans = plans, .sink = sink, .summary = summary};
    g_auto(StreamFiles) files = {0};
    Cursors cursors = {0};
    for (guint i = 0; i < recording->folders->len; i++)
        folder_list_streams(recording->folders->pdata[i], &files);
    make_cursors(&reading, &files, &cursors);
    if (cursors.length > 0) {
        reading.buffer_bytes =
            CLAMP(ALL_BUFFERS_BYTES / cursors.length, LEAST_BUFFER_BYTES, MOST_BUFFER_BYTES);
        if (recording->bytes >= LEAST_READ_AHEAD_BYTES && parallel_has_spare_jobs())
            reading.ahead = read_ahead_new(cursors.length);
        merge(&reading, cursors.at, cursors.length);
        read_ahead_free(reading.ahead);
    }
    FOR_EACH (cursor, cursors)
        cursor_clear(cursor);
    vector_free(cursors);
    losses_add(&summary->losses, LOSS_METADATA, plans->description->is_damaged,
               recording->folders->pdata[0]);
    if (reading.error)
        g_propagate_error(error, reading.error);
    return !reading.error;
}
