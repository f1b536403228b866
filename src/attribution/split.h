/* split.h: gives each microjoule of a meter's windows to an operation or to <idle>. */
#pragma once
#include "attribution/estimator.h"

/* Adds to cells and operations, and makes slices and, with KEEP_OPERATIONS, stretches of <idle>. */
void split_windows(Profile *profile, const Lanes *lanes, const Meters *meters,
                   const Estimate *estimate);

/* Adds a stretch of a row such as <idle> or <card>. */
void split_add_rest(Profile *profile, uint32_t cell, int64_t start_ns, int64_t end_ns,
                    int64_t energy_uj, int64_t dynamic_uj);
