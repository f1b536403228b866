/* lag.h: a counter that moves more slowly than it is read shows each move late. */
#pragma once
#include "attribution/meters.h"

/* Moves the windows of such energy counters to the times at which they most likely moved. */
void lag_correct(Profile *profile, const Lanes *lanes, Meters *meters);
