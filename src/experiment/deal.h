/* deal.h: deals hosts to ranks, which load them. Rank 0 has every host, and of another rank's only
 * the facts. The others have the same list of experiments, with only their own hosts in each. */
#pragma once
#include "experiment/cluster.h"

/* Loads all hosts of experiments that are not in the list yet; a snapshot's need no loading. */
bool deal_and_load(Experiments *experiments, const ExperimentVector *found, unsigned keep,
                   unsigned optional, GError **error);

/* Tells the other ranks which experiments are open, how their hosts are numbered, and the rank map.
 * Call it after any of these has changed, and after deal_and_load(), even if that failed. */
void deal_announce(Experiments *experiments);

extern const Task load_task, announce_task;
