/* meters.h: which energy counter watches which tiles, and what ran in each of its windows. */
#pragma once
#include "profile/profile.h"

/* By place: the timed operations that run on it, in order of start. One on a whole card is on each
 * of its tiles. */
typedef VECTOR(IndexVector) Lanes;

void lanes_build(const Profile *profile, Lanes *lanes);
void lanes_clear(Lanes *lanes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lanes, lanes_clear)

/* Returns the counter from which a place's operations get their joules, or NULL. That is the tile's
 * own if its card has one for every tile, or none of its own; else the card's. */
const Counter *meter_of_place(const HostFacts *facts, const Place *place);

typedef struct {
    Counter *counter;
    IndexVector places; /* Its lanes. */
    double baseline_watts;
} Meter;

typedef VECTOR(Meter) Meters;

void meters_build(HostFacts *facts, Meters *meters);
void meters_clear(Meters *meters);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Meters, meters_clear)

/* The part of an operation that lies in one window. */
typedef struct {
    uint32_t operation, cell;
    uint32_t lane; /* Among the meter's. */
    int64_t start_ns, end_ns;
} Piece;

typedef VECTOR(Piece) Pieces;

/* Calls `visit` for each window, with its pieces in order of lane and start. */
typedef void (*WindowVisitor)(void *data, const Window *window, const Pieces *pieces);
void meter_visit_windows(const Meter *meter, const Profile *profile, const Lanes *lanes,
                         WindowVisitor visit, void *data);
