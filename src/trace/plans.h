/* plans.h: a recording's metadata, compiled as far as its streams turn out to need. */
#pragma once
#include "trace/layout.h"
#include "trace/reader.h"

/* How to read and deliver the events of one class. */
typedef struct {
    uint32_t fixed_size; /* Of the first part. */
    uint32_t step_count;
    const Step *steps;
    Binding binding;
    Layout *layout;
    EventClass class;
} EventPlan;

typedef struct {
    const StreamClass *class;
    HeaderForm header;
    Layout *context; /* Of a packet. */
    Field begin_cycles, end_cycles, content_bits, packet_bits, sequence, discarded;
    VECTOR(EventPlan *) events;                    /* By id; NULL until one occurs. */
    VECTOR(const EventDeclaration *) declarations; /* By id. */
} StreamPlan;

typedef struct {
    Description *description;
    const EventSink *sink;
    int64_t epoch_ns; /* The time at which the clock read 0. */
    Layout *packet_header;
    Field magic, stream_class, instance;
    VECTOR(StreamPlan) streams;
} Plans;

/* Reads the folder's metadata, and declares its classes to the sink. */
Plans *plans_new(const char *folder, const EventSink *sink, GError **error);
void plans_free(Plans *plans);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plans, plans_free)

/* Returns NULL for a class that the metadata lacks. */
StreamPlan *plans_stream(const Plans *plans, uint64_t stream_class);

/* Compiles and binds the class if need be. Returns NULL if the metadata lacks it or is garbled,
 * and sets `error` only for a feature that the reader lacks. */
const EventPlan *plans_event(Plans *plans, StreamPlan *stream, uint64_t id, GError **error);

/* What the header and context of a packet say. Offsets count bytes from its start. */
typedef struct {
    StreamPlan *stream;
    uint64_t instance, sequence, discarded;
    uint64_t begin_cycles, end_cycles; /* The end is 0 if unknown. */
    uint64_t events_offset, content_size, packet_size;
} Packet;

enum { PACKET_HEADER_MOST_BYTES = 1024 };

/* Returns false unless the bytes are the start of a sound packet. `rest_of_file` is the size of a
 * packet that does not state its own. */
bool plans_read_packet(const Plans *plans, Bytes bytes, uint64_t rest_of_file, Packet *packet);
