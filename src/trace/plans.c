#include "trace/plans.h"

#include "base/bounds.h"
#include "trace/folder.h"

/* Bounds that keep all sums of times within 64 bits: both are over a century. */
#define LATEST_CYCLES (UINT64_C(1) << 62)
#define LATEST_EPOCH_NS (INT64_C(1) << 61)

static void skip_event(void *closure G_GNUC_UNUSED, const Event *event G_GNUC_UNUSED)
{
}

static bool compile_clock(Plans *plans, GError **error)
{
    const Description *description = plans->description;
    if (description->is_big_endian)
        return fail_as_unsupported(error, _("big-endian byte order"));
    if (description->clock_count > 1 || description->clock_hz != NS_PER_SECOND)
        return fail_as_unsupported(error,
                                   _("a clock that does not count nanoseconds, or several clocks"));
    Wide epoch_ns = (Wide)description->clock_offset_s * NS_PER_SECOND +
                    (int64_t)description->clock_offset_cycles;
    if (epoch_ns < 0 || epoch_ns > LATEST_EPOCH_NS)
        return FAIL(error, _("the offset of the clock is out of range"));
    plans->epoch_ns = (int64_t)epoch_ns;
    return true;
}

static bool compile_stream(Plans *plans, const StreamClass *class, GError **error)
{
    StreamPlan *stream = vector_push(plans->streams, (StreamPlan){.class = class});
    const Type *structs[] = {plans->description->packet_header, class->packet_context};
    stream->context = layout_compile(structs, G_N_ELEMENTS(structs), error);
    if (!stream->context || !header_form_compile(class->event_header, &stream->header, error))
        return false;
    EventClass fields = layout_class(stream->context, "");
    FOR_EACH (field, stream->context->fields)
        if (field->is_big_endian)
            return fail_as_unsupported(error, _("big-endian byte order"));
    stream->begin_cycles = event_class_number(&fields, "timestamp_begin");
    stream->end_cycles = event_class_number(&fields, "timestamp_end");
    stream->content_bits = event_class_number(&fields, "content_size");
    stream->packet_bits = event_class_number(&fields, "packet_size");
    stream->sequence = event_class_number(&fields, "packet_seq_num");
    stream->discarded = event_class_number(&fields, "events_discarded");
    return true;
}

static void declare_events(Plans *plans)
{
    FOR_EACH (event, plans->description->events) {
        StreamPlan *stream = plans_stream(plans, event->stream_class);
        if (!stream || event->id >= MAX_EVENT_CLASS_ID) {
            plans->description->is_damaged = true;
            continue;
        }
        vector_extend(stream->declarations, event->id + 1);
        vector_extend(stream->events, event->id + 1);
        stream->declarations.at[event->id] = event;
        if (plans->sink->declare)
            plans->sink->declare(plans->sink->data, event->stream_class, event->name);
    }
}

Plans *plans_new(const char *folder, const EventSink *sink, GError **error)
{
    g_autoptr(Plans) plans = g_new0(Plans, 1);
    plans->sink = sink;
    plans->description = description_read(folder, DESCRIBE_ALL, error);
    if (!plans->description || !compile_clock(plans, error))
        return NULL;
    plans->packet_header = layout_compile(&plans->description->packet_header, 1, error);
    if (!plans->packet_header)
        return NULL;
    EventClass fields = layout_class(plans->packet_header, "");
    plans->magic = event_class_number(&fields, "magic");
    plans->stream_class = event_class_number(&fields, "stream_id");
    plans->instance = event_class_number(&fields, "stream_instance_id");
    FOR_EACH (class, plans->description->streams)
        if (!compile_stream(plans, class, error))
            return NULL;
    declare_events(plans);
    return g_steal_pointer(&plans);
}

void plans_free(Plans *plans)
{
    if (!plans)
        return;
    FOR_EACH (stream, plans->streams) {
        FOR_EACH (event, stream->events) {
            if (*event)
                layout_free((*event)->layout);
            g_free(*event);
        }
        vector_free(stream->events);
        vector_free(stream->declarations);
        layout_free(stream->context);
    }
    vector_free(plans->streams);
    layout_free(plans->packet_header);
    description_free(plans->description);
    g_free(plans);
}

StreamPlan *plans_stream(const Plans *plans, uint64_t stream_class)
{
    FOR_EACH (stream, plans->streams)
        if (stream->class->id == stream_class)
            return stream;
    return NULL;
}

const EventPlan *plans_event(Plans *plans, StreamPlan *stream, uint64_t id, GError **error)
{
    if (id >= stream->events.length || !stream->declarations.at[id])
        return NULL;
    if (stream->events.at[id])
        return stream->events.at[id];
    const EventDeclaration *declaration = stream->declarations.at[id];
    g_autoptr(GError) cause = NULL;
    Layout *layout = layout_of_event(plans->description, stream->class, declaration, &cause);
    if (!layout) {
        stream->declarations.at[id] = NULL;
        /* In damaged metadata, what looks like a feature is more damage. */
        if (error_is(cause, ERROR_UNSUPPORTED) && !plans->description->is_damaged)
            g_propagate_error(error, g_steal_pointer(&cause));
        plans->description->is_damaged = true;
        return NULL;
    }
    EventPlan *plan = stream->events.at[id] = g_new(EventPlan, 1);
    *plan = (EventPlan){.fixed_size = layout->steps.at[0].size,
                        .step_count = (uint32_t)layout->steps.length,
                        .steps = layout->steps.at,
                        .layout = layout,
                        .class = layout_class(layout, declaration->name)};
    plan->binding = plans->sink->bind(plans->sink->data, &plan->class);
    if (!plan->binding.handler)
        plan->binding.handler = skip_event;
    return plan;
}

bool plans_read_packet(const Plans *plans, Bytes bytes, uint64_t rest_of_file, Packet *packet)
{
    Event fields;
    const uint8_t *limit = bytes.data + bytes.size;
    if (!layout_measure(plans->packet_header, bytes.data, limit, (uintptr_t)bytes.data, &fields) ||
        (field_exists(plans->magic) && event_u64(&fields, plans->magic) != PACKET_MAGIC))
        return false;
    StreamPlan *stream = field_exists(plans->stream_class)
                             ? plans_stream(plans, event_u64(&fields, plans->stream_class))
                             : plans->streams.at;
    const uint8_t *end =
        stream ? layout_measure(stream->context, bytes.data, limit, (uintptr_t)bytes.data, &fields)
               : NULL;
    if (!end)
        return false;
    *packet = (Packet){.stream = stream,
                       .instance = event_u64(&fields, plans->instance),
                       .sequence = event_u64(&fields, stream->sequence),
                       .discarded = event_u64(&fields, stream->discarded),
                       .begin_cycles = event_u64(&fields, stream->begin_cycles),
                       .end_cycles = event_u64(&fields, stream->end_cycles),
                       .events_offset = (uint64_t)(end - bytes.data)};
    packet->packet_size = field_exists(stream->packet_bits)
                              ? event_u64(&fields, stream->packet_bits) / 8
                              : rest_of_file;
    packet->content_size = field_exists(stream->content_bits)
                               ? event_u64(&fields, stream->content_bits) / 8
                               : packet->packet_size;
    /* A packet that was never closed has no end, or all ones. */
    if (packet->end_cycles == UINT64_MAX)
        packet->end_cycles = 0;
    return packet->events_offset <= packet->content_size &&
           packet->content_size <= packet->packet_size && packet->packet_size > 0 &&
           MAX(packet->begin_cycles, packet->end_cycles) < LATEST_CYCLES &&
           (packet->end_cycles == 0 || packet->end_cycles >= packet->begin_cycles);
}
