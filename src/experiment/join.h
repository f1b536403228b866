/* join.h: gives the samples of a separate recorder to the hosts that they watched. */
#pragma once
#include "experiment/experiment.h"

bool experiment_has_only_samples(const Experiment *experiment);

/* Adds to each host of `experiment` the recordings of `samples` that have its name and overlap it
 * in time, and sets `joined` for their hosts. Returns whether any were added. */
bool experiment_join_samples(Experiment *experiment, const Experiment *samples, bool *joined);
