/* host.h: loads one host. For this folder only; others use host_acquire(). */
#pragma once
#include "experiment/experiment.h"

/* Reads the host and runs the passes. Changes nothing of it but its hindsight. */
Profile *host_load(Experiments *experiments, Host *host, unsigned keep, unsigned optional,
                   GError **error);

/* Takes `profile` in place of the old one, and drops spans past the budget. */
void host_install(Experiments *experiments, Host *host, Profile *profile);

void host_map_ranks(HostFacts *facts, GHashTable *old_ranks, GHashTable *ranks);
void host_clear(Host *host);
