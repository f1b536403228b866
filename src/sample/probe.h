/* probe.h: the counters that this host lets us read. */
#pragma once
#include "profile/counter-list.h"
#include "sample/record.h"

typedef enum {
    PROBE_READ,
    PROBE_FAILED, /* A later try may succeed. */
    PROBE_LOST,
} ProbeStatus;

typedef struct {
    Record record;
    uint64_t energy_uj; /* Of an energy counter: cumulative, with wraps undone. */
    uint64_t stamp_us;  /* The device's own clock, good only for differences; or 0. */
    const char *cause;  /* Of a failure. Never freed. */
} Sample;

typedef ProbeStatus (*ProbeRead)(void *source, Sample *sample);

typedef struct {
    CounterId id;
    ProbeRead read;
    void *source;      /* One block, which the probe owns. */
    Record properties; /* What a trace must hold before the samples. */
} Probe;

typedef struct {
    HostFacts facts; /* Its counters are those of the probes, in the same order. */
    VECTOR(Probe) probes;
    VECTOR(Record) cards; /* The properties of each of the facts' devices. */
} Probes;

/* Finds the counters that the NULL-terminated `specs` select, or all if there is no spec, and warns
 * of what cannot be read. Only a bad spec is an error. Changes the environment of the process. */
bool probes_find(Probes *probes, const char *powercap_root, const char *const *specs,
                 GError **error);

bool probes_have(const Probes *probes, CounterKind kind);

/* Appends what `counters` would print for a recording of the probes. */
void probes_append_listing(GString *out, const Probes *probes);

void probes_clear(Probes *probes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Probes, probes_clear)

/* Takes the probe, and keeps it if it can be read. Else returns the cause. */
const char *probes_add(Probes *probes, const Probe *probe);

/* The sources. Each adds what it can, and fails if energy counters are missing. */
bool sysman_find(Probes *probes, GError **error);
bool rapl_find(Probes *probes, const char *powercap_root, GError **error);
