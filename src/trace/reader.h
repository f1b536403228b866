/* reader.h: turns a recording into events and gaps in time order. */
#pragma once
#include "trace/event.h"
#include "trace/loss.h"

/* CTF folders of one host and UUID: chunks or copies, in which a packet counts once. */
typedef struct {
    GPtrArray *folders; /* Their paths. The first has the fullest metadata. */
    uint64_t bytes;
} Recording;

typedef enum { READER_ANY, READER_DIRECT, READER_BABELTRACE } ReaderKind;

/* The class of a stream of which nothing is left to tell. */
#define ANY_STREAM_CLASS UINT64_MAX

typedef struct {
    /* Optional. Before any event: each class that the metadata declares, used or not. */
    void (*declare)(void *data, uint64_t stream_class, const char *name);
    /* Once per class, before its first event. */
    Binding (*bind)(void *data, const EventClass *class);
    /* Optional. Events of a stream may be missing from an opening to its closing, or to the end. */
    void (*gap)(void *data, bool opens, int64_t time_ns, uint64_t stream_class);
    void *data;
    /* Optional. The reader looks now and then, and ends without an error once it is true. */
    const bool *stop;
} EventSink;

/* A read adds to this. Start with a zeroed one. */
typedef struct {
    uint64_t events;
    int64_t begin_ns, end_ns; /* Of the packets; both 0 without a clock. */
    Losses losses;
} ReadSummary;

/* Damage is no error: it goes to `summary`, and all whole events are delivered.
 * READER_DIRECT fails with ERROR_UNSUPPORTED on a feature that it lacks, perhaps after some events,
 * and the caller may then start afresh with READER_BABELTRACE. */
bool recording_read(const Recording *recording, ReaderKind reader, const EventSink *sink,
                    ReadSummary *summary, GError **error);

/* Calls `attempt` with the direct reader and then, if that lacks a feature, with babeltrace2.
 * Any other `wanted` reader is the only one tried. */
bool reader_try(ReaderKind wanted, bool (*attempt)(ReaderKind reader, void *data, GError **error),
                void *data, GError **error);

void read_summary_cover(ReadSummary *summary, int64_t time_ns);

/* The readers behind recording_read(). */
bool direct_read(const Recording *recording, const EventSink *sink, ReadSummary *summary,
                 GError **error);
bool babeltrace_read(const Recording *recording, const EventSink *sink, ReadSummary *summary,
                     GError **error);
