/* Least squares by gradients alone, in one pass over the stored values for each iteration and a few
 * vectors of memory. The loss after each goes to the history. */
#pragma once

#include "algorithms/linear/regression/least_squares.h"

/* Collective. Stops when the gradient has fallen to `tolerance` of its first length, and warns if
 * the iterations run out before that. */
SHOAL_CHECKED shoal_status shoal_descend(shoal_least_squares *problem, int64_t iterations,
                                         double tolerance);
