/* summary.h: the joules and watts of each counter, kept in constant memory. */
#pragma once
#include "sample/probe.h"

/* A zeroed tally is empty. */
typedef struct {
    int64_t energy_uj, covered_ns;
    double peak_watts;
    bool is_cut; /* Its counter could not be read to the end. */

    /* The stretch whose power may be the next peak. */
    bool in_stretch;
    uint64_t stretch_start_us;
    int64_t stretch_start_uj;
} Tally;

/* Adds a sample of an energy counter, by the rules that thapi-print applies to a trace. */
void tally_add(Tally *tally, Counter *counter, int64_t time_ns, const Sample *sample);

/* Returns such as "GPU 0 tile 1". */
char *summary_name(const CounterId *id);

/* Appends a table of the energy counters, if there are any. `tallies` has one per counter. */
void summary_append(GString *out, const HostFacts *facts, const Tally *tallies,
                    int64_t duration_ns);
