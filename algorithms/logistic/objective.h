/* The smooth part of the objective, cross-entropy and the L2 penalty, over the rows' mean weight.
 * A point has, for each output, the coefficients of the standardised columns and an intercept. */
#pragma once

#include "algorithms/logistic/design.h"

typedef struct shoal_objective {
    const shoal_design *design;
    int64_t outputs;
    int64_t width;   /* columns + 1 */
    double *l2, *l1; /* the penalty on each of an output's `width` values */

    /* At the point evaluated last: the cross-entropy, and its second derivatives by the scores. */
    double loss;
    const double *total_curvature; /* by output */
    int64_t curved;                /* the outputs; 1 for their mean; or 0 */
    bool has_outliers;             /* values that dwarf most of their column */
    float *curvatures;             /* curved x local rows */

    struct shoal_objective_pass *pass;
} shoal_objective;

/* Collective. The caller has set `design`, `outputs`, `width` and `curved`. */
SHOAL_CHECKED shoal_status shoal_objective_start(shoal_arena *arena, double l2, double l1,
                                                 shoal_objective *objective);

/* Collective. Gives the value, from one pass over the rows. */
double shoal_objective_at(shoal_objective *objective, const double *point, double *gradient);
