/* One float64 pass for the residuals r = y - X w of a least-squares problem and for X'r, with the
 * same bits on any number of ranks. Sparse rows stay sparse. */
#pragma once

#include "algorithms/linear/regression/least_squares.h"
#include "mpi/block_sum.h"

typedef struct shoal_residuals {
    double *pull;         /* X'r by column; 0 for those left out */
    double mean, squares; /* of r, weighted; the squares are about the mean */

    const shoal_least_squares *problem;
    shoal_table table;
    shoal_block_sum *sum;
    struct shoal_tally *tallies; /* by column, for sparse rows */
    int64_t *totals;
} shoal_residuals;

/* Collective. */
SHOAL_CHECKED shoal_status shoal_residuals_new(shoal_arena *arena,
                                               const shoal_least_squares *problem,
                                               shoal_residuals *residuals);

/* Collective. Without the target, y counts as 0, so that the pull is -X'X w. */
SHOAL_CHECKED shoal_status shoal_measure_residuals(shoal_residuals *residuals, const double *slopes,
                                                   bool has_target);

/* Collective. Replaces a vector by about (X'X + l2)^-1 times it, alike on all ranks. */
typedef void shoal_inverse(const void *context, double *vector);

/* Collective. Corrects the solution from the rows' residuals, up to `passes` times (at least one),
 * and sets its level and residual squares. `unexplained` is the share of the target's length that
 * the last correction found still to fit. */
SHOAL_CHECKED shoal_status shoal_refine(shoal_least_squares *problem, shoal_inverse *inverse,
                                        const void *context, int passes, double *unexplained);

/* Collective. Sets the level and residual squares that go with the slopes. */
SHOAL_CHECKED shoal_status shoal_settle_level(shoal_least_squares *problem);
