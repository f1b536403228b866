/* energy.h: the pass that gives a host's joules to operations, <idle> and <card>. */
#pragma once
#include "profile/profile.h"

typedef enum {
    ENERGY_FIT,   /* Weights are the powers that the estimator solves for. */
    ENERGY_SHARE, /* Every operation weighs the same per second. */
} EnergyModel;

/* The profile must be finished, and hold its operations if it has energy counters. Afterwards the
 * energy of its cells adds up to the advance of the cards' counters, to the microjoule. */
void energy_attribute(Profile *profile, EnergyModel model);
