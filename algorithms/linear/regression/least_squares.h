/* The problem that every solver of `linear` is given: to minimise |y - X w|^2 + l2 |w|^2 + l1 |w|
 * for the centred table X and the target y, which is centred and weighted likewise. */
#pragma once

#include "algorithms/linear/affine.h"
#include "algorithms/linear/centred.h"

typedef struct shoal_least_squares {
    shoal_fitting *fitting;
    double l1, l2;
    shoal_centred x;
    double target_squares;

    /* By column: whether its slope stays 0. Constants start so, and without a penalty so does one
     * of each column's categories. A solver adds the columns that it finds redundant. */
    bool *is_left_out;

    shoal_affine *affine; /* the solution, alike on all ranks; its origin is the mean */
    double residual_squares;
} shoal_least_squares;

/* Collective. Sets the target's mean, in `x`, and its squares. Fails if its squares are out of
 * range. */
SHOAL_CHECKED shoal_status shoal_centre_target(shoal_least_squares *problem);

/* Collective. Once `x` is set, leaves the first columns out, and starts from slopes of 0. */
SHOAL_CHECKED shoal_status shoal_pose(shoal_arena *arena, shoal_least_squares *problem);

/* Local. Whether a column is constant, but for rounding. */
bool shoal_is_flat(const shoal_centred *x, int64_t column);

/* Local. Categories add up to the intercept, so unpenalised slopes may all move by any amount.
 * This moves those of each column so that a missing or new category scores as the average one. */
void shoal_centre_categories(const shoal_least_squares *problem, double *slopes);

/* Local. Whether the table is so small that extra care costs no time that anyone would notice. */
static inline bool shoal_is_small(const shoal_table *table) {
    return (double)table->rows.global * (double)table->columns <= 1 << 19;
}

static inline double shoal_dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Local. The number nearest 0 within `reach` of `value`. */
static inline double shoal_shrink(double value, double reach) {
    return value > reach ? value - reach : value < -reach ? value + reach : 0;
}
