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

/* An idle tile slows its clock, so a window whose reading found it idle takes the level of a
 * reading that found it busy, if there is one: that at its end, else the last, else the first. */
static double *levels_under_load(const Counter *clock, const bool *is_busy)
{
    const Window *windows = clock->windows.at;
    size_t count = clock->windows.length;
    double *levels = g_new(double, count + 1);
    size_t busy = 0;
    while (busy < count && !is_busy[busy])
        busy++;
    for (size_t i = 0; i < count; i++) {
        busy = is_busy[i] ? i : is_busy[i + 1] ? i + 1 : busy;
        levels[i] = windows[busy < count ? busy : i].value;
    }
    return levels;
}

static void add_clock(PlaceGauge *gauge, const Counter *clock, const bool *is_busy)
{
    const Window *windows = clock->windows.at;
    g_autofree double *levels = levels_under_load(clock, is_busy);
    /* Windows of one frequency are joined, so that most operations lie within one. */
    for (size_t first = 0, last = 0; first < clock->windows.length; first = ++last) {
        while (last + 1 < clock->windows.length && levels[last + 1] == levels[first] &&
               windows[last + 1].start_ns == windows[last].end_ns)
            last++;
        double cycles = MIN(levels[first], 1e5) *
                        (double)(windows[last].end_ns - windows[first].start_ns) / 1e3;
        ramp_add(&gauge->cycles, windows[first].start_ns, windows[last].end_ns,
                 round_bounded(cycles));
        ramp_unite(&gauge->clocked, windows[first].start_ns, windows[last].end_ns);
    }
}

void gauges_add_clocks(Gauges *gauges, const Profile *profile)
{
    typedef struct {
        const Counter *clock;
        bool *is_busy; /* By window: an operation ran at its reading. */
        size_t next;
    } Readings;
    const HostFacts *facts = &profile->facts;
    if (!(facts->recorded & RECORDED_FREQUENCY))
        return;
    g_autofree Readings *places = g_new0(Readings, facts->places.length + 1);
    for (size_t i = 0; i < facts->places.length; i++)
        if ((places[i].clock = clock_of(facts, &facts->places.at[i])))
            places[i].is_busy = g_new0(bool, places[i].clock->windows.length + 1);
    FOR_EACH (span, profile->operations) {
        Readings *place = &places[MIN(profile->cells.at[span->cell].place, facts->places.length)];
        for (; place->clock && place->next < place->clock->windows.length &&
               place->clock->windows.at[place->next].start_ns < span->end_ns;
             place->next++)
            place->is_busy[place->next] =
                place->clock->windows.at[place->next].start_ns >= span->start_ns;
    }
    for (size_t i = 0; i < facts->places.length; i++) {
        if (places[i].clock)
            add_clock(&gauges->places.at[i], places[i].clock, places[i].is_busy);
        g_free(places[i].is_busy);
    }
}

void gauges_init(Gauges *gauges, const HostFacts *facts)
{
    *gauges = (Gauges){.shape = &facts->shape};
    FOR_EACH (place, facts->places) {
        PlaceGauge *gauge = vector_push(gauges->places, (PlaceGauge){0});
        const Counter *meter = meter_of_place(facts, place);
        for (size_t i = 0; meter && i < meter->windows.length; i++)
            ramp_unite(&gauge->covered, meter->windows.at[i].start_ns, meter->windows.at[i].end_ns);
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

static int64_t lead_at(const EnergyShape *shape, int64_t time_ns)
{
    if (!shape || shape->lead_uj.length == 0 || time_ns <= shape->start_ns)
        return 0;
    size_t step = (size_t)((time_ns - shape->start_ns) / shape->step_ns);
    if (step + 1 >= shape->lead_uj.length)
        return 0;
    const int64_t *lead_uj = &shape->lead_uj.at[step];
    return lead_uj[0] + prorate(lead_uj[1] - lead_uj[0],
                                (time_ns - shape->start_ns) % shape->step_ns, shape->step_ns);
}

int64_t gauges_energy(Gauges *gauges, int64_t from_ns, int64_t to_ns)
{
    int64_t energy_uj = lead_at(gauges->shape, to_ns) - lead_at(gauges->shape, from_ns);
    FOR_EACH (card, gauges->cards)
        energy_uj += ramp_between(&card->energy_uj, from_ns, to_ns, &card->hint);
    return energy_uj;
}
