/* events.h: lists the raw events of a trace as it reads them, without building a profile. */
#pragma once
#include "base/output.h"
#include "report/print.h"
#include "trace/find.h"

typedef struct {
    const GRegex *names; /* NULL for all events. */
    PrintMode mode;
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

/* Lists a host in order of time, which counts from `origin_ns`. */
bool events_list(EventListing *listing, const TraceHost *trace, int64_t origin_ns, GError **error);

/* Returns the time of the earliest event or packet, for which it reads as little as it can. */
int64_t events_find_origin(const TraceHosts *hosts, ReaderKind reader);
