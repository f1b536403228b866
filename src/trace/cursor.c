#include "trace/cursor.h"

#include "base/bounds.h"
#include "base/cancel.h"
#include "base/parallel.h"

/* No event begins with so many zeros: it would have no time and no thread. */
enum { ZERO_RUN_BYTES = 16 };

/* A packet or a pause of more than a year is taken for a garbled timestamp. */
#define LONGEST_CYCLES (UINT64_C(366) * 86400 * NS_PER_SECOND)

enum { OVERLAP_BYTES = 4096 };

static const StreamFile *current_file(const Cursor *cursor)
{
    return cursor->files.at[cursor->file_index];
}

static uint64_t offset_of(const Cursor *cursor, const uint8_t *at)
{
    return cursor->block.offset + (uint64_t)(at - cursor->block.data);
}

static uint64_t content_end(const Cursor *cursor)
{
    return cursor->packet_offset + cursor->packet.content_size;
}

static void set_gap(Cursor *cursor, bool opens)
{
    const Reading *reading = cursor->reading;
    if (cursor->in_gap != opens && reading->sink->gap)
        reading->sink->gap(reading->sink->data, opens,
                           reading->plans->epoch_ns + (int64_t)cursor->cycles,
                           cursor->stream->class->id);
    cursor->in_gap = opens;
}

static void lose(Cursor *cursor, LossKind kind, uint64_t count)
{
    losses_add(&cursor->reading->summary->losses, kind, count, current_file(cursor)->path);
    set_gap(cursor, true);
}

/* Loses an unknown amount. One stretch of damage counts once. */
static void lose_track(Cursor *cursor, LossKind kind)
{
    lose(cursor, kind, !cursor->lost_track);
    cursor->lost_track = true;
}

static bool holds(const FileBlock *block, const char *path, uint64_t offset, size_t size)
{
    return block->path == path && offset >= block->offset &&
           offset + size <= block->offset + block->size;
}

static void refill(Cursor *cursor, uint64_t offset, size_t least, uint64_t rest)
{
    Reading *reading = cursor->reading;
    const StreamFile *file = current_file(cursor);
    FileBlock *next = reading->ahead ? read_ahead_take(reading->ahead, cursor->number) : NULL;
    if (next && holds(next, file->path, offset, least)) {
        FileBlock spent = cursor->block;
        cursor->block = *next;
        *next = spent;
    } else {
        file_block_read(&cursor->block, file->path, offset,
                        MIN(MAX(least, reading->buffer_bytes), rest));
    }
    /* The next block begins within this one, since an event will straddle its end. */
    uint64_t end = cursor->block.offset + cursor->block.size;
    if (next && end < file->size && cursor->block.size > OVERLAP_BYTES)
        read_ahead_request(reading->ahead, cursor->number, file->path, end - OVERLAP_BYTES,
                           OVERLAP_BYTES + MIN(reading->buffer_bytes, file->size - end));
    progress_advance(end - MIN(end, offset));
    if (!reading->error)
        cancel_check(&reading->error);
}

/* Returns the file's bytes from `offset` on: at least `wanted`, if there are so many. */
static Bytes fetch(Cursor *cursor, uint64_t offset, size_t wanted)
{
    const StreamFile *file = current_file(cursor);
    uint64_t rest = file->size - MIN(offset, file->size);
    if (!holds(&cursor->block, file->path, offset, MIN(wanted, rest)))
        refill(cursor, offset, MIN(wanted, rest), rest);
    size_t skipped = offset - cursor->block.offset;
    return (Bytes){cursor->block.data + skipped, cursor->block.size - skipped};
}

/* Points the cursor at `offset` of the current packet, with `wanted` bytes at hand if it can. */
static void move_to(Cursor *cursor, uint64_t offset, size_t wanted)
{
    Bytes bytes = fetch(cursor, offset, MIN(wanted, content_end(cursor) - offset));
    cursor->at = bytes.data;
    cursor->limit = bytes.data + MIN(bytes.size, content_end(cursor) - offset);
    cursor->origin = (uintptr_t)bytes.data - (offset - cursor->packet_offset);
}

static void end_packet(Cursor *cursor)
{
    cursor->plan = NULL;
    cursor->state = AT_PACKET_END;
    cursor->good_cycles = cursor->cycles;
    if (field_exists(cursor->stream->begin_cycles) || cursor->cycles > 0)
        read_summary_cover(cursor->reading->summary,
                           cursor->reading->plans->epoch_ns +
                               (int64_t)MAX(cursor->cycles, cursor->packet.end_cycles));
    if (!cursor->lost_track)
        cursor->cycles = MAX(cursor->cycles, cursor->packet.end_cycles);
}

static void abandon_packet(Cursor *cursor, bool is_zeroed)
{
    bool is_cut = content_end(cursor) > current_file(cursor)->size;
    lose_track(cursor, is_zeroed || is_cut ? LOSS_STREAM_CUT : LOSS_STREAM_CORRUPT);
    end_packet(cursor);
}

/* Zeros decode as valid events, so they must be told from data. */
static bool is_zeroed_at(const Cursor *cursor, const uint8_t *at)
{
    static const uint8_t zeros[ZERO_RUN_BYTES];
    const HeaderForm *form = &cursor->stream->header;
    size_t size = MIN(ZERO_RUN_BYTES, (size_t)(cursor->limit - at));
    if (size < 8 || (form->kind == HEADER_PLAIN && form->id_bytes + form->time_bytes < 8))
        return false;
    return memcmp(at + 1, zeros, size - 1) == 0 && (at[0] == 0 || size == ZERO_RUN_BYTES);
}

static void read_header(Cursor *cursor, uint64_t offset)
{
    if (offset == content_end(cursor)) {
        end_packet(cursor);
        return;
    }
    move_to(cursor, offset, CURSOR_LOOKAHEAD);
    EventHeader header = decode_header(&cursor->stream->header, cursor->stream->header.kind,
                                       cursor->at, cursor->cycles);
    bool is_zeroed = is_zeroed_at(cursor, cursor->at);
    cursor->plan = NULL;
    if (!is_zeroed && header.end <= cursor->limit && cursor_is_in_time(cursor, header.cycles) &&
        !cursor->reading->error)
        cursor->plan =
            plans_event(cursor->reading->plans, cursor->stream, header.id, &cursor->reading->error);
    /* An event of no bytes would never end. */
    if (!cursor->plan || (header.end == cursor->at && cursor->plan->layout->fields.length == 0)) {
        abandon_packet(cursor, is_zeroed);
        return;
    }
    cursor->state = AT_EVENT;
    cursor->at = header.end;
    cursor->cycles = header.cycles;
}

/* Returns the end of the current event, having buffered it and what follows; NULL if it is not
 * whole. */
static const uint8_t *buffer_event(Cursor *cursor, Event *event)
{
    uint64_t offset = offset_of(cursor, cursor->at);
    for (size_t wanted = cursor->reading->buffer_bytes;; wanted *= 4) {
        const uint8_t *end =
            layout_measure(cursor->plan->layout, cursor->at, cursor->limit, cursor->origin, event);
        size_t had = (size_t)(cursor->limit - cursor->at);
        bool has_all = offset + had >= MIN(content_end(cursor), current_file(cursor)->size);
        if (has_all || (end && cursor->limit - end >= CURSOR_LOOKAHEAD))
            return end;
        if (had >= MAX_EVENT_BYTES)
            return NULL;
        move_to(cursor, offset, MAX(wanted, had + 1));
        if ((size_t)(cursor->limit - cursor->at) <= had) /* The file shrank or cannot be read. */
            return NULL;
    }
}

static void deliver_event(Cursor *cursor, Event *event)
{
    const uint8_t *end = buffer_event(cursor, event);
    /* If zeros follow and the event ends in one, they may have eaten into it. */
    bool is_zeroed =
        end && end > cursor->at && end[-1] == 0 && is_zeroed_at(cursor, end) && end[0] == 0;
    const HeaderForm *form = &cursor->stream->header;
    bool is_empty =
        end == cursor->at && form->kind == HEADER_PLAIN && form->id_bytes + form->time_bytes == 0;
    if (!end || is_zeroed || is_empty) {
        abandon_packet(cursor, is_zeroed);
        return;
    }
    event->time_ns = cursor->reading->plans->epoch_ns + (int64_t)cursor->cycles;
    cursor->plan->binding.handler(cursor->plan->binding.closure, event);
    cursor->reading->summary->events++;
    read_header(cursor, offset_of(cursor, end));
}

static bool read_packet_at(Cursor *cursor, uint64_t offset)
{
    Packet packet;
    Bytes bytes = fetch(cursor, offset, PACKET_HEADER_MOST_BYTES);
    if (!plans_read_packet(cursor->reading->plans, bytes, current_file(cursor)->size - offset,
                           &packet) ||
        packet.stream != cursor->stream ||
        packet.end_cycles > packet.begin_cycles + LONGEST_CYCLES ||
        (cursor->good_cycles > 0 && packet.begin_cycles > cursor->good_cycles + LONGEST_CYCLES))
        return false;
    cursor->packet = packet;
    cursor->packet_offset = offset;
    return true;
}

/* Returns the offset of the next magic number after `offset`, or the size of the file. */
static uint64_t find_magic(Cursor *cursor, uint64_t offset)
{
    const uint32_t magic = GUINT32_TO_LE(PACKET_MAGIC);
    for (offset++; field_exists(cursor->reading->plans->magic) && !cursor->reading->error;) {
        Bytes bytes = fetch(cursor, offset, PACKET_HEADER_MOST_BYTES);
        if (bytes.size < sizeof magic)
            break;
        const uint8_t *found = memmem(bytes.data, bytes.size, &magic, sizeof magic);
        if (found)
            return offset_of(cursor, found);
        offset += bytes.size - (sizeof magic - 1);
    }
    return current_file(cursor)->size;
}

/* A copy of a chunk repeats packets. Old traces do not number them. */
static bool is_repeated(const Cursor *cursor)
{
    if (cursor->file_index == 0)
        return false;
    if (field_exists(cursor->stream->sequence))
        return cursor->packet.sequence < cursor->next_sequence;
    return cursor->packet.begin_cycles < cursor->good_cycles;
}

/* Reads the header that follows the current packet, and leaves the buffer as it is. */
static bool peek_next_packet(const Cursor *cursor, Packet *next)
{
    const StreamFile *file = current_file(cursor);
    uint64_t offset = cursor->packet_offset + cursor->packet.packet_size;
    if (offset >= file->size)
        return false;
    uint8_t copy[PACKET_HEADER_MOST_BYTES + CURSOR_LOOKAHEAD] = {0};
    Bytes bytes = {copy, PACKET_HEADER_MOST_BYTES};
    if (offset + bytes.size <= cursor->block.offset + cursor->block.size) {
        bytes.data = cursor->block.data + (offset - cursor->block.offset);
    } else {
        gssize got = file_read_at(file->path, offset, copy, bytes.size);
        bytes.size = (size_t)MAX(got, 0);
    }
    return plans_read_packet(cursor->reading->plans, bytes, file->size - offset, next) &&
           next->stream == cursor->stream;
}

/* Nothing guards a packet's counts and its end, so they are held to what the next packet or the
 * index allows. Nor is more than one thing lost per cycle. */
static void correct_packet(Cursor *cursor)
{
    Packet *packet = &cursor->packet;
    const IndexEntry *indexed = &current_file(cursor)->last_indexed;
    Packet next;
    if (peek_next_packet(cursor, &next)) {
        if (next.sequence > cursor->next_sequence)
            packet->sequence = MIN(packet->sequence, next.sequence - 1);
        if (next.discarded >= cursor->discarded)
            packet->discarded = MIN(packet->discarded, next.discarded);
        if (next.end_cycles > 0 && next.end_cycles < packet->end_cycles)
            packet->end_cycles = MAX(next.begin_cycles, packet->begin_cycles);
    } else if (indexed->offset == cursor->packet_offset && indexed->begin_cycles > 0 &&
               indexed->begin_cycles == packet->begin_cycles) {
        packet->sequence = MIN(packet->sequence, MAX(indexed->sequence, cursor->next_sequence));
        packet->discarded = MIN(packet->discarded, indexed->discarded);
        if (indexed->end_cycles >= packet->begin_cycles)
            packet->end_cycles = MIN(packet->end_cycles, indexed->end_cycles);
    }
    uint64_t elapsed = packet->end_cycles > cursor->good_cycles
                           ? packet->end_cycles - cursor->good_cycles
                           : LONGEST_CYCLES;
    if (packet->sequence > cursor->next_sequence + elapsed)
        packet->sequence = cursor->next_sequence;
    if (packet->discarded > cursor->discarded + elapsed)
        packet->discarded = cursor->discarded;
}

static void accept_packet(Cursor *cursor)
{
    const Packet *packet = &cursor->packet;
    /* The end that the packet states bounds its events, since a witness may be garbled too. */
    uint64_t stated_end = packet->end_cycles;
    correct_packet(cursor);
    if (packet->sequence > cursor->next_sequence && !cursor->lost_track)
        lose(cursor, LOSS_PACKETS, packet->sequence - cursor->next_sequence);
    /* The count is taken when a packet is closed, so the loss lies anywhere since the last was. */
    cursor->has_discarded = packet->discarded > cursor->discarded;
    if (cursor->has_discarded)
        lose(cursor, LOSS_EVENTS, packet->discarded - cursor->discarded);
    cursor->discarded = MAX(cursor->discarded, packet->discarded);
    cursor->next_sequence = packet->sequence + 1;
    cursor->cycles = MAX(cursor->good_cycles, packet->begin_cycles);
    cursor->last_cycles = stated_end
                              ? stated_end
                              : cursor->cycles + (cursor->cycles ? LONGEST_CYCLES : INT64_MAX / 4);
    cursor->state = AT_PACKET_BEGIN;
}

/* The index is evidence of a cut only if it is this stream's, and not left from another run. */
static bool is_shorter_than_indexed(Cursor *cursor)
{
    const StreamFile *file = current_file(cursor);
    return file->indexed_size > file->size &&
           (!read_packet_at(cursor, 0) ||
            cursor->packet.begin_cycles == file->indexed_first_cycles);
}

/* Moves to the first sound packet from `offset` on that was not read before. */
static void find_packet(Cursor *cursor, uint64_t offset)
{
    for (; cursor->file_index < cursor->files.length; cursor->file_index++, offset = 0) {
        uint64_t size = current_file(cursor)->size;
        bool is_copy = false;
        while (offset < size && !cursor->reading->error) {
            if (!read_packet_at(cursor, offset)) {
                offset = find_magic(cursor, offset);
                if (!is_copy)
                    lose_track(cursor, offset < size ? LOSS_STREAM_CORRUPT : LOSS_STREAM_CUT);
            } else if ((is_copy = is_repeated(cursor))) {
                offset += cursor->packet.packet_size;
            } else {
                accept_packet(cursor);
                return;
            }
        }
        if (!is_copy && (offset > size || is_shorter_than_indexed(cursor)))
            lose_track(cursor, LOSS_STREAM_CUT);
    }
    cursor->state = AT_END;
    g_free(cursor->block.data);
    cursor->block = (FileBlock){0};
}

static void begin_packet(Cursor *cursor)
{
    const Packet *packet = &cursor->packet;
    set_gap(cursor, cursor->has_discarded);
    cursor->lost_track = false;
    if (field_exists(cursor->stream->begin_cycles))
        read_summary_cover(cursor->reading->summary,
                           cursor->reading->plans->epoch_ns + (int64_t)cursor->cycles);
    read_header(cursor, cursor->packet_offset + packet->events_offset);
}

static void leave_packet(Cursor *cursor)
{
    uint64_t next = cursor->packet_offset + cursor->packet.packet_size;
    if (!cursor->lost_track)
        set_gap(cursor, false);
    /* A size that runs past the file may be garbled rather than cut: look for packets within. */
    if (next > current_file(cursor)->size) {
        lose_track(cursor, LOSS_STREAM_CUT);
        next = find_magic(cursor, cursor->packet_offset);
    }
    find_packet(cursor, next);
}

void cursor_start(Cursor *cursor)
{
    find_packet(cursor, 0);
}

void cursor_step_carefully(Cursor *cursor, Event *event)
{
    if (cursor->state == AT_EVENT)
        deliver_event(cursor, event);
    else if (cursor->state == AT_PACKET_BEGIN)
        begin_packet(cursor);
    else
        leave_packet(cursor);
}

void cursor_clear(Cursor *cursor)
{
    g_free(cursor->block.data);
    vector_free(cursor->files);
}
