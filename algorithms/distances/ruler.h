/* Float64 squared distances from rows to dense points. A sparse row takes time in proportion to
 * its stored values. All calls are local. */
#pragma once

#include "algorithms/kernels/distances/exact.h"

typedef struct shoal_ruler {
    const double *points;
    int64_t count, columns;
    int64_t leaves; /* 0 for dense rows */
    double *trees;  /* by point: a binary tree of the sums of its squares, with the root at 1 */
} shoal_ruler;

/* `points` must outlive the result. Notes a failure when memory runs out. */
shoal_ruler shoal_new_ruler(shoal_arena *arena, const double *points, int64_t count,
                            int64_t columns, bool is_for_sparse_rows);

/* Tells that a point has moved. */
void shoal_renew_ruler(const shoal_ruler *ruler, int64_t point);

void shoal_measure_matches(const shoal_ruler *ruler, const shoal_rows *rows,
                           const shoal_matches *matches, double *squares);

/* For a ruler of sparse rows. */
static inline double shoal_squared_length(const shoal_ruler *ruler, int64_t point) {
    return ruler->trees[2 * ruler->leaves * point + 1];
}
