/* events.h: lists the raw events of a trace as it reads them, without building a profile. */
#pragma once
#include "base/output.h"
#include "trace/find.h"

typedef enum { EVENTS_TEXT, EVENTS_JSON, EVENTS_DELIMITED, EVENTS_MARKDOWN, EVENTS_HTML } EventFormat;

typedef struct {
    const GRegex *names; /* NULL for all events. */
    EventFormat format;
    char delimiter;
    ReaderKind reader;
    uint64_t most_lines;
    int64_t from_ns, to_ns; /* From the start of the experiment. */
    Output *output;

    uint64_t lines; /* So far. */
    Losses losses;  /* Of what was read. The caller clears them. */
} EventListing;

/* The heading and the foot, in the formats that have them. */
bool events_begin(EventListing *listing, GError **error);
bool events_end(EventListing *listing, GError **error);

/* Lists the hosts of one experiment in turn, each in order of time. */
bool events_list(EventListing *listing, const TraceHost *const *hosts, size_t count, GError **error);
