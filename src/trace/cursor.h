/* cursor.h: a place in one stream, which may run through several files.
 * The inline functions serve an event that lies whole in the buffer and shows no sign of damage.
 * cursor_step_carefully() does everything else: refills, packets, damage and gaps. */
#pragma once
#include "trace/folder.h"
#include "trace/plans.h"
#include "trace/read-ahead.h"

/* The buffer holds this much past an event on the quick path: any header, and zeros to spot. */
enum { CURSOR_LOOKAHEAD = BLOCK_SLACK_BYTES };

/* What all cursors of a recording share. */
typedef struct {
    Plans *plans;
    const EventSink *sink;
    ReadSummary *summary;
    ReadAhead *ahead;    /* Or NULL. */
    size_t buffer_bytes; /* What a cursor reads at a time. */
    GError *error; /* Once set, or once the sink asks to stop, each cursor ends at its next step. */
} Reading;

typedef enum { AT_EVENT, AT_PACKET_BEGIN, AT_PACKET_END, AT_END } CursorState;

typedef struct {
    const EventPlan *plan; /* Of the event whose header was just read; NULL unless AT_EVENT. */
    const uint8_t *at;     /* Past that header. */
    const uint8_t *limit;  /* The end of the packet's content or of the buffer, if sooner. */
    uint64_t cycles;       /* When the next step is due. */
    uint64_t last_cycles;  /* No event of this packet is later. */
    StreamPlan *stream;
    uintptr_t origin;

    CursorState state;
    Reading *reading;
    VECTOR(const StreamFile *) files;
    size_t file_index;
    uint64_t packet_offset; /* In the file. */
    Packet packet;
    uint64_t next_sequence, discarded, good_cycles;
    bool in_gap, lost_track, has_discarded;
    FileBlock block;
    size_t number; /* Among the cursors. */
} Cursor;

/* Set `reading`, `stream` and `files` first. */
void cursor_start(Cursor *cursor);
void cursor_clear(Cursor *cursor);

/* Takes the step that is due, which may deliver an event or a gap. */
void cursor_step_carefully(Cursor *cursor, Event *event);

typedef struct {
    uint64_t id, cycles;
    const uint8_t *end;
} EventHeader;

/* A timestamp holds only the low bits of the clock, which wrapped if they fell. */
static ALWAYS_INLINE uint64_t extend_cycles(uint64_t previous, uint64_t low_bits, uint64_t mask)
{
    return previous + ((low_bits - previous) & mask);
}

/* May read CURSOR_LOOKAHEAD bytes. `kind` is that of `form`, as a constant where speed matters. */
static ALWAYS_INLINE EventHeader decode_header(const HeaderForm *form, HeaderKind kind,
                                               const uint8_t *at, uint64_t cycles)
{
    uint64_t word = load_u64(at);
    if (kind == HEADER_LARGE) {
        if (G_LIKELY((word & 0xFFFF) != 0xFFFF))
            return (EventHeader){word & 0xFFFF, extend_cycles(cycles, word >> 16, UINT32_MAX),
                                 at + 6};
        return (EventHeader){word >> 16 & UINT32_MAX, load_u64(at + 6), at + 14};
    }
    if (kind == HEADER_COMPACT) {
        if (G_LIKELY((word & 31) != 31))
            return (EventHeader){word & 31, extend_cycles(cycles, word >> 5, (1U << 27) - 1),
                                 at + 4};
        return (EventHeader){word >> 8 & UINT32_MAX, load_u64(at + 5), at + 13};
    }
    return (EventHeader){
        word & mask_of_width(form->id_bytes),
        extend_cycles(cycles, load_u64(at + form->id_bytes), mask_of_width(form->time_bytes)),
        at + form->id_bytes + form->time_bytes};
}

static ALWAYS_INLINE bool cursor_is_in_time(const Cursor *cursor, uint64_t cycles)
{
    return cycles >= cursor->cycles && cycles <= cursor->last_cycles;
}

/* Delivers the current event, and those after it that are due by `until_cycles`. Returns false,
 * with the cursor at that step, where care is needed. */
static ALWAYS_INLINE bool cursor_run(Cursor *cursor, HeaderKind kind, Event *event,
                                     uint64_t until_cycles, int64_t epoch_ns, uint64_t *count)
{
    const EventPlan *plan = cursor->plan;
    const uint8_t *at = cursor->at;
    uint64_t cycles = cursor->cycles;
    const StreamPlan *stream = cursor->stream;
    bool is_done = false;
    if (G_UNLIKELY(!plan))
        return false;
    while (G_LIKELY(cursor->limit - at >= (ptrdiff_t)plan->fixed_size + CURSOR_LOOKAHEAD)) {
        const uint8_t *end = at + plan->fixed_size;
        event->parts[0].data = at;
        if (plan->step_count > 1 &&
            G_UNLIKELY(!(end = layout_measure_rest(plan->steps, plan->step_count, end,
                                                   cursor->limit - CURSOR_LOOKAHEAD, cursor->origin,
                                                   event))))
            break;
        EventHeader next = decode_header(&stream->header, kind, end, cycles);
        bool is_zeroed = load_u64(end) == 0 && (kind != HEADER_PLAIN || load_u64(end + 8) == 0);
        if (G_UNLIKELY(is_zeroed || next.id >= stream->events.length ||
                       !stream->events.at[next.id] || next.cycles < cycles ||
                       next.cycles > cursor->last_cycles))
            break;
        const Binding *binding = &plan->binding;
        event->time_ns = epoch_ns + (int64_t)cycles;
        plan = stream->events.at[next.id];
        at = next.end;
        cycles = next.cycles;
        binding->handler(binding->closure, event);
        ++*count;
        if ((is_done = cycles > until_cycles))
            break;
    }
    cursor->plan = plan;
    cursor->at = at;
    cursor->cycles = cycles;
    return is_done;
}
