#include "attribution/gauges.h"

#include "attribution/meters.h"

void ramp_add_windows(Ramp *ramp, const Counter *counter)
{
    FOR_EACH (window, counter->windows)
        ramp_add(ramp, window->start_ns, window->end_ns, round_bounded(window->value));
}

static const Counter *clock_of(const HostFacts *facts, const Place *place)
{
    const Counter *clock = facts_find_counter(facts, COUNTER_FREQUENCY, place->device, place->tile);
    return clock ? clock
                 : facts_find_counter(facts, COUNTER_FREQUENCY, place->device,
                                      place->tile == WHOLE_CARD ? 0 : WHOLE_CARD);
}

static void add_clock(PlaceGauge *gauge, const Counter *clock)
{
    /* Windows of one frequency are joined, so that most operations lie within one. */
    for (size_t first = 0, last = 0; first < clock->windows.length; first = ++last) {
        const Window *windows = clock->windows.at;
        while (last + 1 < clock->windows.length &&
               windows[last + 1].value == windows[first].value &&
               windows[last + 1].start_ns == windows[last].end_ns)
            last++;
        double cycles = MIN(windows[first].value, 1e5) *
                        (double)(windows[last].end_ns - windows[first].start_ns) / 1e3;
        ramp_add(&gauge->cycles, windows[first].start_ns, windows[last].end_ns,
                 round_bounded(cycles));
        ramp_unite(&gauge->clocked, windows[first].start_ns, windows[last].end_ns);
    }
}

void gauges_init(Gauges *gauges, const HostFacts *facts)
{
    *gauges = (Gauges){0};
    FOR_EACH (place, facts->places) {
        PlaceGauge *gauge = vector_push(gauges->places, (PlaceGauge){0});
        const Counter *meter = meter_of_place(facts, place);
        const Counter *clock = clock_of(facts, place);
        for (size_t i = 0; meter && i < meter->windows.length; i++)
            ramp_unite(&gauge->covered, meter->windows.at[i].start_ns, meter->windows.at[i].end_ns);
        if (clock)
            add_clock(gauge, clock);
    }
    FOR_EACH (counter, facts->counters)
        if (counter_is_outermost(facts, counter))
            ramp_add_windows(&vector_push(gauges->cards, (CardGauge){0})->energy_uj, counter);
}

void gauges_clear(Gauges *gauges)
{
    FOR_EACH (place, gauges->places) {
        vector_free(place->covered);
        vector_free(place->cycles);
        vector_free(place->clocked);
    }
    FOR_EACH (card, gauges->cards)
        vector_free(card->energy_uj);
    vector_free(gauges->places);
    vector_free(gauges->cards);
}

int64_t gauges_energy(Gauges *gauges, int64_t from_ns, int64_t to_ns)
{
    int64_t energy_uj = 0;
    FOR_EACH (card, gauges->cards)
        energy_uj += ramp_between(&card->energy_uj, from_ns, to_ns, &card->hint);
    return energy_uj;
}
