/* solver.h: least squares with unknowns that are not negative and lean toward a prior. */
#pragma once
#include "base/common.h"

/* The normal equations, summed one row at a time. Only the lower triangle is filled. */
typedef struct {
    size_t size;
    double *products; /* size × size */
    double *targets;
    double squares; /* Of the rows' own targets. */
    size_t rows;
} Equations;

void equations_init(Equations *equations, size_t size);
void equations_clear(Equations *equations);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Equations, equations_clear)

/* Adds a sparse row: `values[i]` is the factor of unknown `unknowns[i]`; these rise. */
void equations_add(Equations *equations, const uint32_t *unknowns, const double *values,
                   size_t count, double target, double weight);

/* Returns the weighted sum of squared residuals. */
double equations_misfit(const Equations *equations, const double *solution);

typedef struct {
    double mean, deviation;
} Prior;

/* Finds the most probable solution for rows with the given variance of noise. `deviations`, unless
 * NULL, gets the standard deviation of each unknown. */
void equations_solve(const Equations *equations, const Prior *priors, double noise_variance,
                     double *solution, double *deviations);
