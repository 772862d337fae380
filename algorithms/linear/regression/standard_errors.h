/* How far an unpenalised fit's coefficients would stray under fresh noise of one variance. */
#pragma once

#include "algorithms/linear/regression/inverse_factor.h"

/* Collective. The variance of that noise, or NaN if the fit leaves no freedom to tell. */
double shoal_noise_variance(const shoal_least_squares *problem);

/* Collective. Writes the errors in the input's units. A column that is left out has NaN. */
SHOAL_CHECKED shoal_status shoal_standard_errors(const shoal_least_squares *problem,
                                                 const shoal_inverse_factor *factor,
                                                 double variance, double *errors,
                                                 double *intercept_error);
