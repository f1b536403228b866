#include "attribution/estimator.h"

#include "attribution/solver.h"

#include <math.h>

/* How far the power of a function is expected to lie from the mean of all, as a share of it. */
#define POWER_SPREAD 0.6
/* Counters are never taken to be better than this share of a window's joules above idle. */
#define LEAST_NOISE 0.002
/* Windows are weighted as if they had this length. */
#define TYPICAL_SECONDS 0.05

enum { LEAST_IDLE_WINDOWS = 3, REFINEMENTS = 3 };

typedef VECTOR(double) Reals;

/* The unknowns are the powers of the classes of functions, then the watts that an operation draws
 * less while it overlaps another, then the baselines that idle windows do not give. */
typedef struct {
    uint32_t *class_of_function, *class_of_cell;
    uint32_t class_count; /* The last is that of the rest. */
    Equations equations;
    Prior *priors;
    double *busy_seconds; /* By class, over all windows. */
    double joules;        /* Above the first guess of the baselines. */

    bool has_overlaps;

    const Meter *meter;
    uint32_t baseline_unknown; /* Of `meter`, or NO_INDEX. */
    double *row, *values;
    uint64_t *is_in_row;
    uint32_t *unknowns;
} Fit;

typedef struct {
    uint32_t function;
    int64_t busy_ns;
} Busy;

static int compare_busy(const void *left, const void *right)
{
    const Busy *a = left;
    const Busy *b = right;
    return a->busy_ns != b->busy_ns ? COMPARE(b->busy_ns, a->busy_ns)
                                    : COMPARE(a->function, b->function);
}

static int compare_reals(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static void choose_classes(Fit *fit, const Profile *profile, size_t most_functions)
{
    size_t count = profile->functions.length;
    g_autofree Busy *busy = g_new0(Busy, count);
    for (uint32_t i = 0; i < count; i++)
        busy[i].function = i;
    FOR_EACH (cell, profile->cells)
        busy[cell->function].busy_ns += measure(&cell->own, SUM_DEVICE_NS);
    qsort(busy, count, sizeof *busy, compare_busy);
    uint32_t own = 0;
    while (own < MIN(count, most_functions) && busy[own].busy_ns > 0)
        own++;
    fit->class_count = own + 1;
    fit->class_of_function = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        fit->class_of_function[busy[i].function] = MIN(i, own);
    fit->class_of_cell = g_new(uint32_t, profile->cells.length);
    FOR_EACH (cell, profile->cells)
        fit->class_of_cell[cell - profile->cells.at] = fit->class_of_function[cell->function];
}

static double watts_of(const Window *window)
{
    return window->value * 1e3 / (double)(window->end_ns - window->start_ns);
}

static void note_if_idle(void *data, const Window *window, const Pieces *pieces)
{
    if (pieces->length == 0)
        vector_push(*(Reals *)data, watts_of(window));
}

/* Untimed operations raise some idle windows, so only those near the lower quartile count. */
static double mean_of_lowest_cluster(Reals *watts)
{
    vector_sort(*watts, compare_reals);
    double quartile = watts->at[watts->length / 4];
    double sum = 0;
    double count = 0;
    FOR_EACH (value, *watts) {
        if (fabs(*value - quartile) <= 0.15 * quartile) {
            sum += *value;
            count++;
        }
    }
    return sum / count;
}

static double lowest_watts(const Meter *meter)
{
    double lowest = INFINITY;
    FOR_EACH (window, meter->counter->windows)
        lowest = MIN(lowest, watts_of(window));
    return isfinite(lowest) ? lowest : 0;
}

/* A meter with too few idle windows is expected to idle like the other used ones. A tile that no
 * traced process used is no guide: untraced ones may keep it busy. */
static Prior expect_baseline(const HostFacts *facts, const Meters *meters, const uint32_t *unknowns,
                             const Meter *meter)
{
    double sum = 0;
    double count = 0;
    FOR_EACH (other, *meters) {
        if (unknowns[other - meters->at] == NO_INDEX &&
            other->places.length == meter->places.length &&
            facts->places.at[other->places.at[0]].is_used) {
            sum += other->baseline_watts;
            count++;
        }
    }
    double lowest = MAX(lowest_watts(meter), 1e-3);
    return count > 0 && sum > 0 ? (Prior){sum / count, 0.1 * sum / count}
                                : (Prior){lowest / 2, lowest / 2};
}

/* Sets each meter's baseline, or its first guess and its number among the unknowns. */
static uint32_t find_baselines(Fit *fit, const Profile *profile, const Lanes *lanes, Meters *meters,
                               uint32_t *unknowns)
{
    uint32_t count = fit->class_count + 1;
    Reals idle = {0};
    FOR_EACH (meter, *meters) {
        idle.length = 0;
        meter_visit_windows(meter, profile, lanes, note_if_idle, &idle);
        bool is_known = idle.length >= CLAMP(meter->counter->windows.length, 1, LEAST_IDLE_WINDOWS);
        unknowns[meter - meters->at] = is_known ? NO_INDEX : count++;
        meter->baseline_watts = is_known ? mean_of_lowest_cluster(&idle) : 0;
    }
    vector_free(idle);
    fit->priors = g_new0(Prior, count);
    FOR_EACH (meter, *meters) {
        uint32_t unknown = unknowns[meter - meters->at];
        if (unknown != NO_INDEX) {
            fit->priors[unknown] = expect_baseline(&profile->facts, meters, unknowns, meter);
            meter->baseline_watts = fit->priors[unknown].mean;
        }
    }
    return count;
}

static void add_window(void *data, const Window *window, const Pieces *pieces)
{
    Fit *fit = data;
    if (pieces->length == 0 && fit->baseline_unknown == NO_INDEX)
        return;
    int64_t overlap_ns = 0;
    int64_t busy_until_ns = 0;
    FOR_EACH (piece, *pieces) {
        uint32_t class = fit->class_of_cell[piece->cell];
        busy_until_ns = piece > pieces->at && piece[-1].lane == piece->lane ? busy_until_ns : 0;
        overlap_ns += MAX(0, MIN(busy_until_ns, piece->end_ns) - piece->start_ns);
        busy_until_ns = MAX(busy_until_ns, piece->end_ns);
        fit->row[class] += (double)(piece->end_ns - piece->start_ns);
        fit->is_in_row[class / 64] |= UINT64_C(1) << class % 64;
    }
    size_t count = 0;
    for (uint32_t word = 0; word * 64 < fit->class_count; word++) {
        for (uint64_t *bits = &fit->is_in_row[word]; *bits; *bits &= *bits - 1) {
            uint32_t class = word * 64 + (uint32_t)__builtin_ctzll(*bits);
            fit->unknowns[count] = class;
            fit->busy_seconds[class] += fit->values[count++] = fit->row[class] / 1e9;
            fit->row[class] = 0;
        }
    }
    double seconds = (double)(window->end_ns - window->start_ns) / 1e9;
    double joules = window->value / 1e6;
    double above = joules - fit->meter->baseline_watts * seconds;
    fit->joules += above;
    if (overlap_ns > 0) {
        fit->unknowns[count] = fit->class_count;
        fit->values[count++] = -(double)overlap_ns / 1e9;
        fit->has_overlaps = true;
    }
    if (fit->baseline_unknown != NO_INDEX) {
        fit->unknowns[count] = fit->baseline_unknown;
        fit->values[count++] = seconds;
    }
    equations_add(&fit->equations, fit->unknowns, fit->values, count,
                  fit->baseline_unknown == NO_INDEX ? above : joules, TYPICAL_SECONDS / seconds);
}

/* The mean power and the noise are not known beforehand, so each solution refines them. Returns the
 * mean power. */
static double solve(Fit *fit, bool may_saturate, double *solution, double *deviations)
{
    const Equations *equations = &fit->equations;
    double rows = (double)MAX(equations->rows, 1);
    double busy_seconds = 1e-12;
    for (uint32_t class = 0; class < fit->class_count; class ++)
        busy_seconds += fit->busy_seconds[class];
    double mean_watts = fit->joules / busy_seconds;
    double least_variance = LEAST_NOISE * LEAST_NOISE * equations->squares / rows + 1e-18;
    double variance = 100 * least_variance;
    for (int round = 1; round <= REFINEMENTS; round++) {
        mean_watts = MAX(mean_watts, 1);
        for (uint32_t class = 0; class < fit->class_count; class ++)
            fit->priors[class] = (Prior){mean_watts, POWER_SPREAD * mean_watts};
        fit->priors[fit->class_count] = (Prior){0, may_saturate ? mean_watts : 1e-6};
        equations_solve(equations, fit->priors, variance, solution,
                        round == REFINEMENTS ? deviations : NULL);
        variance = MAX(least_variance, equations_misfit(equations, solution) /
                                           MAX(rows - (double)equations->size, rows / 4));
        mean_watts = 0;
        for (uint32_t class = 0; class < fit->class_count; class ++)
            mean_watts += solution[class] * fit->busy_seconds[class] / busy_seconds;
    }
    /* The power of the rest is a mean, from which each of them departs. */
    deviations[fit->class_count - 1] = fit->priors[0].deviation;
    return MAX(mean_watts, 1);
}

/* Powers are taken to add up unless the windows clearly say that they do not, since an operation
 * that always overlaps others cannot be told from the saturation. Returns the saturation. */
static double solve_best(Fit *fit, double *solution, double *deviations)
{
    const Equations *equations = &fit->equations;
    solve(fit, false, solution, deviations);
    double misfit = equations_misfit(equations, solution);
    if (!fit->has_overlaps || fit->class_count == 1 ||
        misfit < LEAST_NOISE * LEAST_NOISE * equations->squares)
        return 0;
    g_autofree double *other = g_new(double, 2 * equations->size);
    double mean_watts = solve(fit, true, other, other + equations->size);
    if (equations_misfit(equations, other) > misfit * MIN(0.9, 1 - 16 / (double)equations->rows))
        return 0;
    memcpy(solution, other, equations->size * sizeof *other);
    memcpy(deviations, other + equations->size, equations->size * sizeof *other);
    return MIN(1, solution[fit->class_count] / mean_watts);
}

void estimate_powers(const Profile *profile, const Lanes *lanes, Meters *meters,
                     size_t most_functions, Estimate *estimate)
{
    Fit fit = {0};
    choose_classes(&fit, profile, most_functions);
    g_autofree uint32_t *baseline_unknowns = g_new(uint32_t, meters->length + 1);
    size_t size = find_baselines(&fit, profile, lanes, meters, baseline_unknowns);
    g_autofree double *reals = g_new0(double, 5 * size);
    g_autofree uint64_t *is_in_row = g_new0(uint64_t, size / 64 + 1);
    g_autofree uint32_t *unknowns = g_new(uint32_t, size);
    double *solution = reals;
    double *deviations = reals + size;
    fit.busy_seconds = reals + 2 * size;
    fit.row = reals + 3 * size;
    fit.values = reals + 4 * size;
    fit.is_in_row = is_in_row;
    fit.unknowns = unknowns;
    equations_init(&fit.equations, size);
    FOR_EACH (meter, *meters) {
        fit.meter = meter;
        fit.baseline_unknown = baseline_unknowns[meter - meters->at];
        meter_visit_windows(meter, profile, lanes, add_window, &fit);
    }
    double saturation = solve_best(&fit, solution, deviations);

    FOR_EACH (meter, *meters)
        if (baseline_unknowns[meter - meters->at] != NO_INDEX)
            meter->baseline_watts = solution[baseline_unknowns[meter - meters->at]];
    *estimate = (Estimate){g_new(PowerEstimate, profile->functions.length), fit.equations.squares,
                           equations_misfit(&fit.equations, solution), saturation};
    for (size_t i = 0; i < profile->functions.length; i++)
        estimate->of_function[i] = (PowerEstimate){solution[fit.class_of_function[i]],
                                                   deviations[fit.class_of_function[i]]};
    equations_clear(&fit.equations);
    g_free(fit.priors);
    g_free(fit.class_of_cell);
    g_free(fit.class_of_function);
}

void estimate_clear(Estimate *estimate)
{
    g_clear_pointer(&estimate->of_function, g_free);
}
