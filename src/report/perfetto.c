#include "report/perfetto.h"

#include "base/escape.h"
#include "report/protobuf.h"

/* Field numbers and values, from the messages under protos/perfetto/trace/ in Perfetto. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,
};
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
enum { INTERNED_CATEGORY = 1, INTERNED_NAME = 2, INTERNED_ARGUMENT = 3 };
enum { ENTRY_ID = 1, ENTRY_TEXT = 2 };
enum {
    TRACK_ID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
};
enum { TASK_PID = 1, THREAD_TID = 2, THREAD_NAME = 5, PROCESS_NAME = 6 };
enum { COUNTER_UNIT_NAME = 6 };
enum {
    EVENT_CATEGORY = 3,
    EVENT_ARGUMENT = 4,
    EVENT_TYPE = 9,
    EVENT_NAME = 10,
    EVENT_TRACK = 11,
    EVENT_VALUE = 44,
    EVENT_FLOW = 47,
    EVENT_FLOW_END = 48,
};
enum { TYPE_BEGIN = 1, TYPE_END = 2, TYPE_INSTANT = 3, TYPE_COUNTER = 4 };
enum { ARGUMENT_NAME = 1, ARGUMENT_UNSIGNED = 3, ARGUMENT_INTEGER = 4, ARGUMENT_DOUBLE = 5 };

/* What perfetto_begin() interns. A slice's category is its kind plus one. */
enum { SEQUENCE = 1, LAUNCH_NAME = 1, LAUNCH_CATEGORY = KIND_OTHER + 2 };
enum { BYTES_ARGUMENT = 1, JOULES_ARGUMENT, RESULT_ARGUMENT };

/* More than any packet takes, besides a name from a trace. */
enum { PACKET_ROOM = 256 };

/* A packet, and the one message in it that is being written. */
typedef struct {
    char *start, *message;
} Packet;

static ALWAYS_INLINE char *open_packet(Perfetto *perfetto, Packet *packet, size_t text_size,
                                       unsigned flags)
{
    packet->start = proto_open(raw_begin(perfetto->out, PACKET_ROOM + text_size), TRACE_PACKET);
    char *at = proto_number(packet->start, PACKET_SEQUENCE, SEQUENCE);
    return flags ? proto_number(at, PACKET_FLAGS, flags) : at;
}

static ALWAYS_INLINE void close_packet(Perfetto *perfetto, const Packet *packet, const char *end)
{
    raw_end(perfetto->out, proto_close(packet->start, proto_close(packet->message, end)));
}

/* Protobuf's strings must be valid UTF-8. */
static GString *printable(const char *name)
{
    GString *text = g_string_new(NULL);
    escape_terminal(text, name);
    return text;
}

static void intern(Perfetto *perfetto, unsigned field, uint64_t id, const char *name)
{
    g_autoptr(GString) text = printable(name);
    Packet packet;
    char *at = open_packet(perfetto, &packet, text->len,
                           perfetto->last_name == 0 ? STATE_CLEARED : NEEDS_STATE);
    packet.message = proto_open(at, PACKET_INTERNED);
    char *entry = proto_open(packet.message, field);
    at = proto_text(proto_number(entry, ENTRY_ID, id), ENTRY_TEXT, text->str);
    close_packet(perfetto, &packet, proto_close(entry, at));
}

uint64_t perfetto_add_name(Perfetto *perfetto, const char *name)
{
    intern(perfetto, INTERNED_NAME, perfetto->last_name + 1, name);
    return ++perfetto->last_name;
}

void perfetto_begin(Perfetto *perfetto)
{
    perfetto_add_name(perfetto, "launch");
    intern(perfetto, INTERNED_CATEGORY, LAUNCH_CATEGORY, "launch");
    for (Kind kind = KIND_HOST; kind <= KIND_OTHER; kind++)
        intern(perfetto, INTERNED_CATEGORY, kind + 1, kind_name(kind));
    intern(perfetto, INTERNED_ARGUMENT, BYTES_ARGUMENT, "bytes");
    intern(perfetto, INTERNED_ARGUMENT, JOULES_ARGUMENT, "joules");
    intern(perfetto, INTERNED_ARGUMENT, RESULT_ARGUMENT, "result");
}

static char *open_track(Perfetto *perfetto, Packet *packet, const GString *name)
{
    packet->message = proto_open(open_packet(perfetto, packet, name->len, 0), PACKET_TRACK);
    return proto_number(packet->message, TRACK_ID, ++perfetto->last_track);
}

uint64_t perfetto_add_counter(Perfetto *perfetto, uint64_t parent, const char *name,
                              const char *unit)
{
    g_autoptr(GString) text = printable(name);
    Packet packet;
    char *at = proto_text(open_track(perfetto, &packet, text), TRACK_NAME, text->str);
    if (parent)
        at = proto_number(at, TRACK_PARENT, parent);
    if (unit) {
        char *counter = proto_open(at, TRACK_COUNTER);
        at = proto_close(counter, proto_text(counter, COUNTER_UNIT_NAME, unit));
    }
    close_packet(perfetto, &packet, at);
    return perfetto->last_track;
}

uint64_t perfetto_add_track(Perfetto *perfetto, uint64_t parent, const char *name)
{
    return perfetto_add_counter(perfetto, parent, name, NULL);
}

/* A process if `tid` is NULL. */
static uint64_t add_task(Perfetto *perfetto, int64_t pid, const int64_t *tid, const char *name)
{
    g_autoptr(GString) text = printable(name);
    Packet packet;
    char *task =
        proto_open(open_track(perfetto, &packet, text), tid ? TRACK_THREAD : TRACK_PROCESS);
    char *at = proto_number(task, TASK_PID, (uint64_t)pid);
    if (tid)
        at = proto_number(at, THREAD_TID, (uint64_t)*tid);
    at = proto_text(at, tid ? THREAD_NAME : PROCESS_NAME, text->str);
    close_packet(perfetto, &packet, proto_close(task, at));
    return perfetto->last_track;
}

uint64_t perfetto_add_process(Perfetto *perfetto, int64_t pid, const char *name)
{
    return add_task(perfetto, pid, NULL, name);
}

uint64_t perfetto_add_thread(Perfetto *perfetto, int64_t pid, int64_t tid, const char *name)
{
    return add_task(perfetto, pid, &tid, name);
}

static ALWAYS_INLINE char *open_event(Perfetto *perfetto, Packet *packet, unsigned type,
                                      uint64_t track, int64_t time_ns)
{
    bool has_name = type == TYPE_BEGIN || type == TYPE_INSTANT;
    char *at = open_packet(perfetto, packet, 0, has_name ? NEEDS_STATE : 0);
    at = proto_number(at, PACKET_TIMESTAMP, (uint64_t)MAX(time_ns, 0));
    packet->message = proto_open(at, PACKET_EVENT);
    return proto_number(proto_number(packet->message, EVENT_TYPE, type), EVENT_TRACK, track);
}

uint64_t perfetto_add_launch(Perfetto *perfetto, uint64_t track, int64_t time_ns)
{
    Packet packet;
    char *at = open_event(perfetto, &packet, TYPE_INSTANT, track, time_ns);
    at = proto_number(proto_number(at, EVENT_NAME, LAUNCH_NAME), EVENT_CATEGORY, LAUNCH_CATEGORY);
    close_packet(perfetto, &packet, proto_fixed(at, EVENT_FLOW, ++perfetto->last_arrow));
    return perfetto->last_arrow;
}

static ALWAYS_INLINE char *put_arguments(char *at, const PerfettoSlice *slice)
{
    if (slice->has_bytes) {
        char *argument = proto_open(at, EVENT_ARGUMENT);
        at = proto_number(argument, ARGUMENT_NAME, BYTES_ARGUMENT);
        at = proto_close(argument, proto_number(at, ARGUMENT_UNSIGNED, slice->bytes));
    }
    if (slice->has_energy) {
        char *argument = proto_open(at, EVENT_ARGUMENT);
        at = proto_number(argument, ARGUMENT_NAME, JOULES_ARGUMENT);
        at = proto_double(at, ARGUMENT_DOUBLE, (double)slice->energy_uj / 1e6);
        at = proto_close(argument, at);
    }
    if (slice->result != 0) {
        char *argument = proto_open(at, EVENT_ARGUMENT);
        at = proto_number(argument, ARGUMENT_NAME, RESULT_ARGUMENT);
        at = proto_close(argument, proto_number(at, ARGUMENT_INTEGER, (uint64_t)slice->result));
    }
    return at;
}

/* An end names no slice, and closes the innermost: so it may be written before those within. */
void perfetto_add_slice(Perfetto *perfetto, const PerfettoSlice *slice)
{
    Packet packet;
    char *at = open_event(perfetto, &packet, TYPE_BEGIN, slice->track, slice->start_ns);
    at = proto_number(proto_number(at, EVENT_NAME, slice->name), EVENT_CATEGORY, slice->kind + 1);
    if (slice->arrow)
        at = proto_fixed(at, EVENT_FLOW_END, slice->arrow);
    close_packet(perfetto, &packet, put_arguments(at, slice));
    at = open_event(perfetto, &packet, TYPE_END, slice->track, slice->end_ns);
    close_packet(perfetto, &packet, at);
}

void perfetto_add_value(Perfetto *perfetto, uint64_t track, int64_t time_ns, double value)
{
    Packet packet;
    char *at = open_event(perfetto, &packet, TYPE_COUNTER, track, time_ns);
    close_packet(perfetto, &packet, proto_double(at, EVENT_VALUE, value));
}
