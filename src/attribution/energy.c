#include "attribution/energy.h"

#include "attribution/gauges.h"
#include "attribution/lag.h"
#include "attribution/split.h"

/* The solve costs the cube of this, and rarer functions could not be told apart anyway. */
enum { MOST_FITTED_FUNCTIONS = 256 };

static const Counter *card_above(const HostFacts *facts, const Counter *tile)
{
    if (tile->id.kind != COUNTER_ENERGY || tile->id.tile == WHOLE_CARD)
        return NULL;
    return facts_find_counter(facts, COUNTER_ENERGY, tile->id.device, WHOLE_CARD);
}

/* The total is the cards', so a tile can have no joules where its card has none. */
static void drop_uncovered_windows(Counter *tile, const Counter *card)
{
    size_t kept = 0;
    size_t next = 0;
    FOR_EACH (window, tile->windows) {
        int64_t middle_ns = window->start_ns + (window->end_ns - window->start_ns) / 2;
        while (next < card->windows.length && card->windows.at[next].end_ns <= middle_ns)
            next++;
        if (next < card->windows.length && card->windows.at[next].start_ns <= middle_ns)
            tile->windows.at[kept++] = *window;
    }
    tile->windows.length = kept;
    counter_summarize(tile);
}

/* Tiles are read microseconds after their card, so their windows are cut where the card's end. */
static void give_to_card(Profile *profile, const Meters *meters, const Counter *card)
{
    HostFacts *facts = &profile->facts;
    g_auto(Gauges) tiles = {0};
    FOR_EACH (meter, *meters)
        if (card_above(facts, meter->counter) == card)
            ramp_add_windows(&vector_push(tiles.cards, (CardGauge){0})->energy_uj, meter->counter);
    if (tiles.cards.length == 0)
        return;
    uint32_t place = facts_place(facts, card->id.device, WHOLE_CARD);
    uint32_t cell = profile_rest_cell(
        profile, facts->has_unjoined_counters ? "<unattributed>" : "<card>", ROLE_CARD, place);
    int64_t from_ns = 0;
    FOR_EACH (window, card->windows) {
        int64_t to_ns = window == &vector_last(card->windows)
                            ? INT64_MAX
                            : window->end_ns + (window[1].start_ns - window->end_ns) / 2;
        split_add_rest(profile, cell, window->start_ns, window->end_ns,
                       round_bounded(window->value) - gauges_energy(&tiles, from_ns, to_ns), 0);
        from_ns = to_ns;
    }
    facts->places.at[place].baseline_watts =
        MAX(0, (double)measure(&profile->cells.at[cell].own, SUM_ENERGY_UJ) * 1e3 /
                   (double)card->covered_ns);
}

static void attribute_gpus(Profile *profile, EnergyModel model)
{
    HostFacts *facts = &profile->facts;
    g_auto(Lanes) lanes = {0};
    g_auto(Meters) meters = {0};
    g_auto(Estimate) estimate = {0};
    lanes_build(profile, &lanes);
    meters_build(facts, &meters);
    if (meters.length == 0)
        return;
    lag_correct(profile, &lanes, &meters);
    FOR_EACH (counter, facts->counters)
        if (card_above(facts, counter))
            drop_uncovered_windows(counter, card_above(facts, counter));
    estimate_powers(profile, &lanes, &meters, model == ENERGY_FIT ? MOST_FITTED_FUNCTIONS : 0,
                    &estimate);
    facts->fit_squares = estimate.squares;
    facts->residual_squares = estimate.misfit;
    split_windows(profile, &lanes, &meters, &estimate);
    FOR_EACH (meter, meters)
        FOR_EACH (place, meter->places)
            facts->places.at[*place].baseline_watts =
                meter->baseline_watts / (double)meter->places.length;
    FOR_EACH (counter, facts->counters)
        if (counter->id.kind == COUNTER_ENERGY && counter->id.tile == WHOLE_CARD)
            give_to_card(profile, &meters, counter);
}

/* The sampler outlives the program unless it died. */
static bool has_sampler_stopped(const HostFacts *facts)
{
    int64_t latest_ns = 0;
    FOR_EACH (counter, facts->counters)
        if (counter->id.kind == COUNTER_ENERGY && counter->window_count > 0)
            latest_ns = MAX(latest_ns, counter->end_ns + 5 * (counter->covered_ns /
                                                              (int64_t)counter->window_count));
    return latest_ns > 0 && latest_ns < facts->last_call_ns;
}

void energy_attribute(Profile *profile, EnergyModel model)
{
    HostFacts *facts = &profile->facts;
    FOR_EACH (counter, facts->counters) {
        if (counter->id.kind != COUNTER_CPU_ENERGY)
            continue;
        uint32_t cell = profile_rest_cell(profile, "<cpu>", ROLE_CPU, NO_INDEX);
        FOR_EACH (window, counter->windows)
            split_add_rest(profile, cell, window->start_ns, window->end_ns,
                           round_bounded(window->value), 0);
    }
    if (!(facts->recorded & (RECORDED_ENERGY | RECORDED_FREQUENCY)))
        return;
    attribute_gpus(profile, model);
    g_auto(Gauges) gauges = {0};
    gauges_init(&gauges, facts);
    gauges_add_clocks(&gauges, profile);
    FOR_EACH (span, profile->operations) {
        Cell *cell = &profile->cells.at[span->cell];
        gauges_measure(&gauges, cell->place, span->start_ns, span->end_ns, &cell->own);
    }
    facts->wall_uj = gauges_energy(&gauges, facts->first_call_ns, facts->last_call_ns);
    FOR_EACH (place, gauges.places)
        facts->covered_ns += ramp_between(&place->covered, facts->first_call_ns,
                                          facts->last_call_ns, &place->covered_hint) /
                             (int64_t)gauges.places.length;
    losses_add(&facts->losses, LOSS_SAMPLER_STOPPED, has_sampler_stopped(facts), facts->name);
}
