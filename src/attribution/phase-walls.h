/* phase-walls.h: the wall time and energy of phases, worked out so that they outlast the spans. */
#pragma once
#include "profile/profile.h"

/* Fills `saved_walls`. Needs KEEP_PHASES and KEEP_SAMPLES. */
void phase_walls_measure(Profile *profile);

/* Returns for each phase's cell the first one that is the same row in that view, on any thread.
 * They share one wall. */
uint32_t *phase_wall_groups(const Profile *profile, WallView view);
