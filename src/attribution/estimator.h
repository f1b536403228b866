/* estimator.h: solves for the power of each function from the mix of operations in each window:
 * joules = baseline × length + Σ power × busy time. */
#pragma once
#include "attribution/meters.h"

typedef struct {
    double watts;     /* Above the baseline. */
    double deviation; /* Of `watts`. */
} PowerEstimate;

typedef struct {
    PowerEstimate *of_function;
    double squares,
        misfit; /* Of the busy windows' joules above idle, and of what is unexplained. */
    double
        saturation; /* 0 if the powers of overlapping operations add up, 1 if they share one's. */
} Estimate;

/* The busiest `most_functions` get a power of their own, and the rest share one; with 0 that is a
 * split by busy time. Also sets the baseline of each meter. */
void estimate_powers(const Profile *profile, const Lanes *lanes, Meters *meters,
                     size_t most_functions, Estimate *estimate);

void estimate_clear(Estimate *estimate);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Estimate, estimate_clear)
