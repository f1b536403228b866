#include "profile/counter.h"

#include <math.h>

/* No device draws this much: such a jump is a counter that came back from a false reading. */
#define MOST_WATTS 1e5

/* The first tracers write each sample twice, microseconds apart. */
#define REPEAT_NS 200000

const CounterInfo counter_kinds[COUNTER_KIND_COUNT] = {
    [COUNTER_ENERGY] = {"energy", N_("Joules that a card or tile drew"), UNIT_JOULES, true, "power",
                        N_("Watts that a card or tile drew")},
    [COUNTER_FREQUENCY] = {"frequency", N_("Clock of a tile"), UNIT_MEGAHERTZ},
    [COUNTER_ENGINE] = {"engine", N_("Busy share of the compute or copy engines"), UNIT_PERCENT,
                        .labels = {"engine"}},
    [COUNTER_MEMORY] = {"memory", N_("Device memory in use"), UNIT_BYTES, .labels = {"module"}},
    [COUNTER_MEMORY_BANDWIDTH] = {"membandwidth", N_("Rate of device memory reads or writes"),
                                  UNIT_BYTES_PER_SECOND, .labels = {"module", "direction"}},
    [COUNTER_FABRIC] = {"fabric", N_("Rate received or sent on a link between cards"),
                        UNIT_BYTES_PER_SECOND, .labels = {"port", "direction"}},
    [COUNTER_CXI] = {"cxi", N_("Advance of a counter of a Slingshot network card"), UNIT_COUNT,
                     true, .labels = {"interface", "counter"}, .mandatory_label = "counter"},
    [COUNTER_CPU_ENERGY] = {"cpuenergy", N_("Joules that a CPU package or its memory drew"),
                            UNIT_JOULES, true, "cpupower",
                            N_("Watts that a CPU package or its memory drew"),
                            .labels = {"package", "domain"}},
};

void counter_add_window(Counter *counter, int64_t start_ns, int64_t end_ns, double value)
{
    bool is_energy = counter_kinds[counter->id.kind].unit == UNIT_JOULES;
    if (end_ns <= start_ns || !isfinite(value) || value < 0 ||
        (counter->windows.length > 0 && start_ns < vector_last(counter->windows).end_ns))
        return;
    if (is_energy &&
        value * 1e3 > MOST_WATTS * (double)MAX(end_ns - start_ns, NS_PER_SECOND / 10)) {
        counter->falls++;
        return;
    }
    vector_push(counter->windows, (Window){start_ns, end_ns, is_energy ? floor(value) : value});
    if (counter->id.kind == COUNTER_ENERGY)
        vector_push(counter->unchanged_ns, CLAMP(counter->read_ns, start_ns, end_ns));
}

void counter_read_amount(Counter *counter, int64_t time_ns, uint64_t amount)
{
    bool is_news = !counter->has_reading || amount != counter->amount ||
                   counter_kinds[counter->id.kind].unit != UNIT_JOULES;
    if (counter->has_reading &&
        (time_ns <= counter->read_ns ||
         (amount == counter->amount && time_ns - counter->read_ns < REPEAT_NS)))
        return;
    if (counter->has_reading && amount < counter->amount)
        counter->falls++;
    else if (counter->has_reading && is_news)
        counter_add_window(counter, counter->moved_ns, time_ns, (double)(amount - counter->amount));
    if (is_news)
        counter->moved_ns = time_ns;
    counter->has_reading = true;
    counter->read_ns = time_ns;
    counter->amount = amount;
}

void counter_read_level(Counter *counter, int64_t time_ns, double level)
{
    if (counter->has_reading && level == counter->level && time_ns - counter->read_ns < REPEAT_NS)
        return;
    if (counter->has_reading)
        counter_add_window(counter, counter->read_ns, time_ns, counter->level);
    counter->has_reading = true;
    counter->read_ns = time_ns;
    counter->level = level;
}

void counter_read_rate(Counter *counter, int64_t time_ns, uint64_t amount, uint64_t stamp,
                       double scale)
{
    if (counter->has_reading && stamp == counter->stamp)
        return;
    if (counter->has_reading && stamp > counter->stamp && amount >= counter->amount)
        counter_add_window(counter, counter->read_ns, time_ns,
                           scale * (double)(amount - counter->amount) /
                               (double)(stamp - counter->stamp));
    counter->has_reading = true;
    counter->read_ns = time_ns;
    counter->amount = amount;
    counter->stamp = stamp;
}

void counter_summarize(Counter *counter)
{
    counter->window_count = counter->windows.length;
    counter->covered_ns = 0;
    counter->total = counter->highest = 0;
    FOR_EACH (window, counter->windows) {
        int64_t length_ns = window->end_ns - window->start_ns;
        counter->start_ns = counter->windows.at[0].start_ns;
        counter->end_ns = window->end_ns;
        counter->covered_ns += length_ns;
        counter->total +=
            window->value * (counter_kinds[counter->id.kind].is_amount ? 1 : (double)length_ns);
        counter->highest = MAX(counter->highest, window->value);
    }
}

void counter_drop_windows(Counter *counter)
{
    vector_free(counter->windows);
    vector_free(counter->unchanged_ns);
}
