/* Least squares by factorising, and then correcting the slopes from the rows' own residuals as
 * often as the conditioning calls for. Every function is collective. */
#pragma once

#include "algorithms/linear/regression/inverse_factor.h"

/* The normal equations, in one pass if they are well conditioned. If `is_sound` is not NULL, it is
 * set to whether they can be trusted, and the problem is solved only then. With l1 there is no
 * factor, and they always can. */
SHOAL_CHECKED shoal_status shoal_solve_normal(shoal_least_squares *problem,
                                              shoal_inverse_factor *factor, bool *is_sound);

SHOAL_CHECKED shoal_status shoal_solve_by_qr(shoal_least_squares *problem,
                                             shoal_inverse_factor *factor);

/* The normal equations, spread over the ranks. Fails unless the rows confirm the solution. */
SHOAL_CHECKED shoal_status shoal_solve_on_grid(shoal_least_squares *problem);
