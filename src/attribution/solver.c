#include "attribution/solver.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

enum { MOST_PIVOTS = 12 };

void equations_init(Equations *equations, size_t size)
{
    *equations = (Equations){
        .size = size, .products = g_new0(double, size *size), .targets = g_new0(double, size)};
}

void equations_clear(Equations *equations)
{
    g_free(equations->products);
    g_free(equations->targets);
}

void equations_add(Equations *equations, const uint32_t *unknowns, const double *values,
                   size_t count, double target, double weight)
{
    for (size_t i = 0; i < count; i++) {
        double *row = equations->products + unknowns[i] * equations->size;
        double weighted = weight * values[i];
        for (size_t j = 0; j <= i; j++)
            row[unknowns[j]] += weighted * values[j];
        equations->targets[unknowns[i]] += weighted * target;
    }
    equations->squares += weight * target * target;
    equations->rows++;
}

static double product(const Equations *equations, size_t i, size_t j)
{
    return equations->products[MAX(i, j) * equations->size + MIN(i, j)];
}

static double row_times(const Equations *equations, size_t i, const double *solution)
{
    double sum = 0;
    for (size_t j = 0; j < equations->size; j++)
        sum += product(equations, i, j) * solution[j];
    return sum;
}

double equations_misfit(const Equations *equations, const double *solution)
{
    double misfit = equations->squares;
    for (size_t i = 0; i < equations->size; i++)
        misfit += solution[i] * (row_times(equations, i, solution) - 2 * equations->targets[i]);
    return MAX(misfit, 0);
}

typedef struct {
    const Equations *equations;
    const Prior *priors;
    double noise_variance;
    bool *is_zero; /* Held at its bound. */
    gsl_matrix_view factor;
} Problem;

static double stiffness(const Problem *problem, size_t i)
{
    double deviation = problem->priors[i].deviation;
    return problem->noise_variance / (deviation * deviation) +
           1e-12 * product(problem->equations, i, i);
}

static bool factorize(Problem *problem)
{
    gsl_matrix *matrix = &problem->factor.matrix;
    for (size_t i = 0; i < matrix->size1; i++) {
        for (size_t j = 0; j < matrix->size1; j++)
            matrix->data[i * matrix->tda + j] =
                problem->is_zero[i] || problem->is_zero[j] ? 0 : product(problem->equations, i, j);
        matrix->data[i * matrix->tda + i] += problem->is_zero[i] ? 1 : stiffness(problem, i);
    }
    return gsl_linalg_cholesky_decomp1(matrix) == GSL_SUCCESS;
}

static double pull_on(const Problem *problem, size_t i)
{
    return problem->equations->targets[i] + stiffness(problem, i) * problem->priors[i].mean;
}

/* Holds negative unknowns at zero and frees those that would rise. Returns whether any changed. */
static bool pivot(Problem *problem, const double *solution, bool may_free)
{
    bool changed = false;
    for (size_t i = 0; i < problem->equations->size; i++) {
        bool is_zero =
            problem->is_zero[i]
                ? !may_free || pull_on(problem, i) <= row_times(problem->equations, i, solution)
                : solution[i] < 0;
        changed |= is_zero != problem->is_zero[i];
        problem->is_zero[i] = is_zero;
    }
    return changed;
}

static void find_deviations(Problem *problem, double *deviations)
{
    gsl_matrix *matrix = &problem->factor.matrix;
    bool is_inverted = gsl_linalg_cholesky_invert(matrix) == GSL_SUCCESS;
    for (size_t i = 0; is_inverted && i < matrix->size1; i++)
        deviations[i] = MIN(deviations[i],
                            sqrt(problem->noise_variance * MAX(0, gsl_matrix_get(matrix, i, i))));
}

void equations_solve(const Equations *equations, const Prior *priors, double noise_variance,
                     double *solution, double *deviations)
{
    static gsize is_set_up;
    if (g_once_init_enter(&is_set_up)) {
        gsl_set_error_handler_off(); /* The default one aborts. */
        g_once_init_leave(&is_set_up, 1);
    }
    size_t size = equations->size;
    g_autofree double *storage = g_new(double, size *size);
    g_autofree bool *is_zero = g_new0(bool, size);
    Problem problem = {equations, priors, noise_variance, is_zero,
                       gsl_matrix_view_array(storage, size, size)};
    gsl_vector_view unknowns = gsl_vector_view_array(solution, size);
    for (size_t i = 0; i < size; i++) {
        solution[i] = priors[i].mean;
        if (deviations)
            deviations[i] = priors[i].deviation;
    }
    for (int round = 0; round < MOST_PIVOTS && factorize(&problem); round++) {
        for (size_t i = 0; i < size; i++)
            solution[i] = is_zero[i] ? 0 : pull_on(&problem, i);
        gsl_linalg_cholesky_svx(&problem.factor.matrix, &unknowns.vector);
        if (round == 0 && deviations)
            find_deviations(&problem, deviations);
        /* Freeing can cycle, so the last rounds only hold. */
        if (!pivot(&problem, solution, round < MOST_PIVOTS / 2))
            break;
    }
    for (size_t i = 0; i < size; i++)
        solution[i] = isfinite(solution[i]) ? MAX(solution[i], 0) : priors[i].mean;
}
