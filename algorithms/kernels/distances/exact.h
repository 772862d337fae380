/* Float64 work on single rows: the distances that settle close calls, and sums by cluster
 * that have no rounding. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/table.h"

/* Pairs of a row and a point. */
typedef struct shoal_matches {
    int64_t count;
    const uint16_t *rows; /* NULL for all the rows, in order */
    const int32_t *points;
} shoal_matches;

/* For each cluster, the sum of weight * (row, 1) in fixed point. A term is cut into `digits`
 * integers, each 2^digit_bits times finer than the last. Taking a row out undoes putting it in. */
typedef struct shoal_digit_sums {
    int64_t stride; /* columns + 1 */
    int64_t digits, digit_bits;
    const double *scales; /* by column: the power of two that turns a term into its first digit */
    int64_t *sums;        /* cluster x digit x stride */
} shoal_digit_sums;

typedef struct shoal_exact_kernels {
    /* The squared distance of each match. `points` has the dense rows' columns. */
    void (*squared_distances)(const shoal_rows *rows, const shoal_matches *matches,
                              const double *points, double *squares);

    /* The same from one point to the `count` listed rows, which are dense and float64. */
    void (*squares_to_rows)(const double *point, const shoal_rows *rows, const int64_t *listed,
                            int64_t count, double *squares);

    /* Adds each row to its point's sums, and takes it from those of `from`, unless that is NULL.
     * `weights` is by row, or NULL. */
    void (*move_rows)(const shoal_rows *rows, const double *weights, const shoal_matches *to,
                      const int32_t *from, const shoal_digit_sums *sums);
} shoal_exact_kernels;

SHOAL_DECLARE_KERNELS(exact);
