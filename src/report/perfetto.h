/* perfetto.h: the packets of a Perfetto trace: tracks, and the events on them. */
#pragma once
#include "profile/profile.h"

/* Start with `{.out = ...}` and perfetto_begin(). Ids of tracks, names and arrows are never 0.
 * Events need not be in order: readers sort them by time, and keep the order of equal times. */
typedef struct {
    GString *out;
    uint64_t last_track, last_name, last_arrow;
} Perfetto;

void perfetto_begin(Perfetto *perfetto);

/* These return the id of what they add. A `parent` of 0 is none. */
uint64_t perfetto_add_name(Perfetto *perfetto, const char *name);
uint64_t perfetto_add_track(Perfetto *perfetto, uint64_t parent, const char *name);
uint64_t perfetto_add_counter(Perfetto *perfetto, uint64_t parent, const char *name,
                              const char *unit);
uint64_t perfetto_add_process(Perfetto *perfetto, int64_t pid, const char *name);
uint64_t perfetto_add_thread(Perfetto *perfetto, int64_t pid, int64_t tid, const char *name);

/* Marks a launch on a thread's track, and returns the arrow that starts there. */
uint64_t perfetto_add_launch(Perfetto *perfetto, uint64_t track, int64_t time_ns);

/* The slices of one track must nest, and come in order of start, outer ones first. */
typedef struct {
    uint64_t track, name;
    Kind kind;
    int64_t start_ns, end_ns;
    uint64_t arrow; /* That ends here, or 0. */
    uint64_t bytes;
    int64_t energy_uj;
    int32_t result; /* Shown unless 0. */
    bool has_bytes, has_energy;
} PerfettoSlice;

void perfetto_add_slice(Perfetto *perfetto, const PerfettoSlice *slice);

/* A counter's value from this time on. */
void perfetto_add_value(Perfetto *perfetto, uint64_t track, int64_t time_ns, double value);
