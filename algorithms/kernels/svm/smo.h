/* Sequential minimal optimisation of one working set, with the second-order choice of pairs (Fan,
 * Chen and Lin, 2005). Classes and numbers are one problem here:
 *
 *     minimise  b'Kb / 2 - y'b + epsilon sum |b|,  with  sum b = 0  and  least <= b <= most.
 *
 * A row's residual is y - Kb. The optimum is where no row gains more from a rise in its coefficient
 * than another loses from a fall. */
#pragma once

#include "algorithms/kernels/svm/similarities.h"

#include <math.h>

enum { SHOAL_LARGEST_WORKING_SET = 1024 };

typedef struct shoal_variable {
    double coefficient, least, most;
} shoal_variable;

static inline double shoal_gain_of_rise(const shoal_variable *v, double residual, double epsilon) {
    return v->coefficient < v->most ? residual - (v->coefficient < 0 ? -epsilon : epsilon)
                                    : -HUGE_VAL;
}

static inline double shoal_loss_of_fall(const shoal_variable *v, double residual, double epsilon) {
    return v->coefficient > v->least ? residual + (v->coefficient > 0 ? -epsilon : epsilon)
                                     : HUGE_VAL;
}

/* The kernel values among `count` rows are laid out as strip x row x SHOAL_STRIP. */
static inline const float *shoal_gram_at(const float *gram, int64_t count, int64_t row,
                                         int64_t column) {
    return gram + (column & -SHOAL_STRIP) * count + row * SHOAL_STRIP +
           (column & (SHOAL_STRIP - 1));
}

typedef struct shoal_subproblem {
    int64_t count;
    const float *gram;
    shoal_variable *variables;
    const double *residuals; /* less an estimate of the intercept, so that float32 suffices */
    double epsilon, tolerance;
    int64_t most_steps;
} shoal_subproblem;

typedef struct shoal_smo_kernels {
    /* Changes the coefficients, and gives the number of steps. */
    int64_t (*solve)(const shoal_subproblem *problem);
} shoal_smo_kernels;

SHOAL_DECLARE_KERNELS(smo);
