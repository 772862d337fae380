/* The two products of a linear model's gradient, X W and X' S, for a strip of dense float32 rows
 * that stays in the cache between them. Rows are used as they lie, while the next strip is fetched.
 */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/table.h"

enum { SHOAL_STRIP_PADDING = 16 };

/* SHOAL_STRIP_PADDING divides `count` and `stride`, and that many finite values follow the rows. */
typedef struct shoal_dense_strip {
    const float *values;
    int64_t count, columns, outputs;
    int64_t stride; /* between outputs' weights, which end in zeros, and between their sums */
} shoal_dense_strip;

/* Scores and slopes are outputs x count. */
typedef struct shoal_dense_scores_kernels {
    void (*score)(const shoal_dense_strip *x, const float *weights, float *scores);
    void (*add_gradient)(const shoal_dense_strip *x, const float *slopes, float *sums);

    /* For any dense float32 rows: the squared length of (row - mean) x factor. */
    void (*measure_rows)(const shoal_rows *rows, const float *mean, const float *factor,
                         float *squares);
} shoal_dense_scores_kernels;

SHOAL_DECLARE_KERNELS(dense_scores);
