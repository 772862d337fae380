/* A triangle T with T T' = (X'X + l2)^-1, over those columns of a least-squares problem that are
 * not redundant. Rank 0 alone holds it, since LAPACK's bits may differ between nodes. Calls are
 * local, for rank 0, and note a failure. */
#pragma once

#include "algorithms/linear/regression/least_squares.h"

typedef struct shoal_inverse_factor {
    int64_t columns, rank;
    int64_t *kept;  /* the column of X at each of `rank` places */
    double *values; /* upper, column by column, `columns` apart */
    double *spare;  /* by column */
} shoal_inverse_factor;

/* For any rank; only rank 0 gets memory. */
shoal_inverse_factor shoal_inverse_factor_new(shoal_arena *arena, int64_t columns);

/* By Cholesky's method. A column is redundant if the others leave less than `least_share` of its
 * squares unexplained. */
void shoal_factor_gram(const shoal_least_squares *problem, const double *gram, double least_share,
                       shoal_inverse_factor *factor);

/* From the triangle of qr.h, which it uses up. A column is redundant if those before it give it to
 * within the rounding of the values. Writes the slopes, and gives the residual squares plus the
 * ridge. */
double shoal_factor_triangle(const shoal_least_squares *problem, double *triangle,
                             shoal_inverse_factor *factor, double *slopes);

/* Replaces a vector by T T' times it. */
void shoal_apply_inverse(const shoal_inverse_factor *factor, double *vector);

/* About how much solving magnifies errors in X'X: the Frobenius norm of T T', once the columns are
 * scaled alike. */
double shoal_inflation(const shoal_least_squares *problem, const shoal_inverse_factor *factor);

/* Writes one column of T, by column of X. */
void shoal_factor_column(const shoal_inverse_factor *factor, int64_t place, double *vector);
