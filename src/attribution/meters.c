#include "attribution/meters.h"

void lanes_build(const Profile *profile, Lanes *lanes)
{
    const HostFacts *facts = &profile->facts;
    vector_extend(*lanes, facts->places.length);
    FOR_EACH (span, profile->operations) {
        uint32_t place = profile->cells.at[span->cell].place;
        uint32_t operation = (uint32_t)(span - profile->operations.at);
        if (place == NO_INDEX || span->end_ns == span->start_ns)
            continue;
        if (G_LIKELY(place_is_lane(facts, &facts->places.at[place]))) {
            vector_push(lanes->at[place], operation);
            continue;
        }
        FOR_EACH (tile, facts->places)
            if (tile->device == facts->places.at[place].device && tile->tile != WHOLE_CARD)
                vector_push(lanes->at[tile - facts->places.at], operation);
    }
}

void lanes_clear(Lanes *lanes)
{
    FOR_EACH (lane, *lanes)
        vector_free(*lane);
    vector_free(*lanes);
}

const Counter *meter_of_place(const HostFacts *facts, const Place *place)
{
    const Counter *card = facts_find_counter(facts, COUNTER_ENERGY, place->device, WHOLE_CARD);
    for (int32_t tile = 0; card && tile < (int32_t)facts->devices.at[place->device].tile_count;
         tile++)
        if (!facts_find_counter(facts, COUNTER_ENERGY, place->device, tile))
            return card;
    const Counter *tile =
        facts_find_counter(facts, COUNTER_ENERGY, place->device, MAX(place->tile, 0));
    return tile ? tile : place_is_lane(facts, place) && place->tile != WHOLE_CARD ? NULL : card;
}

void meters_build(HostFacts *facts, Meters *meters)
{
    FOR_EACH (counter, facts->counters) {
        Meter meter = {.counter = counter};
        FOR_EACH (place, facts->places)
            if (counter->id.kind == COUNTER_ENERGY && place->device == counter->id.device &&
                place_is_lane(facts, place) && meter_of_place(facts, place) == counter)
                vector_push(meter.places, (uint32_t)(place - facts->places.at));
        if (meter.places.length > 0)
            vector_push(*meters, meter);
    }
}

void meters_clear(Meters *meters)
{
    FOR_EACH (meter, *meters)
        vector_free(meter->places);
    vector_free(*meters);
}

typedef struct {
    size_t next;
    IndexVector running; /* Operations that went on past the last window. */
} LaneWalk;

/* Returns whether the operation goes on past the window. */
static ALWAYS_INLINE bool add_piece(const Profile *profile, uint32_t operation, uint32_t lane,
                                    const Window *window, Pieces *pieces)
{
    const Span *span = &profile->operations.at[operation];
    if (span->end_ns > window->start_ns)
        *vector_append(*pieces) =
            (Piece){operation, span->cell, lane, MAX(span->start_ns, window->start_ns),
                    MIN(span->end_ns, window->end_ns)};
    return span->end_ns > window->end_ns;
}

void meter_visit_windows(const Meter *meter, const Profile *profile, const Lanes *lanes,
                         WindowVisitor visit, void *data)
{
    g_autofree LaneWalk *walks = g_new0(LaneWalk, meter->places.length);
    Pieces pieces = {0};
    FOR_EACH (window, meter->counter->windows) {
        pieces.length = 0;
        for (uint32_t lane = 0; lane < meter->places.length; lane++) {
            LaneWalk *walk = &walks[lane];
            const IndexVector *operations = &lanes->at[meter->places.at[lane]];
            size_t still_running = 0;
            FOR_EACH (operation, walk->running)
                if (add_piece(profile, *operation, lane, window, &pieces))
                    walk->running.at[still_running++] = *operation;
            walk->running.length = still_running;
            for (; walk->next < operations->length &&
                   profile->operations.at[operations->at[walk->next]].start_ns < window->end_ns;
                 walk->next++) {
                /* A lane's operations lie scattered among those of the others. */
                const Span *later =
                    &profile->operations
                         .at[operations->at[MIN(walk->next + 24, operations->length - 1)]];
                __builtin_prefetch(&later->start_ns);
                __builtin_prefetch(&later->cell);
                if (add_piece(profile, operations->at[walk->next], lane, window, &pieces))
                    vector_push(walk->running, operations->at[walk->next]);
            }
        }
        visit(data, window, &pieces);
    }
    for (size_t lane = 0; lane < meter->places.length; lane++)
        vector_free(walks[lane].running);
    vector_free(pieces);
}
