/* The lasso and the elastic net from the normal equations, with no further pass over the rows. */
#pragma once

#include "algorithms/linear/least_squares.h"

/* Local; notes a failure. Writes the slopes from X'X and X'y, and gives whether they settled. */
bool shoal_solve_lasso(const shoal_least_squares *problem, const double *gram,
                       const double *moments, double *slopes);
