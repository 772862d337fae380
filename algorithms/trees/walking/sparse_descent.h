/* Takes sparse rows down one tree, however deep. A row costs its cells for each time that it leaves
 * the path of zeros, which is seldom. All calls are local. */
#pragma once

#include "algorithms/trees/binning/sparse_bins.h"
#include "algorithms/trees/model/node.h"

typedef struct shoal_sparse_descent shoal_sparse_descent;

/* When memory runs out it notes a failure: agree before using the result. */
shoal_sparse_descent *shoal_new_sparse_descent(shoal_arena *arena, shoal_sparse_bins bins,
                                               int64_t rows, int64_t columns);

/* Gives outcomes by row, which last until the next call. Rows whose `skipped` is not 0 get none;
 * it may be NULL. A lack of memory is noted. */
const uint32_t *shoal_descend_sparse(shoal_sparse_descent *descent, const shoal_tree *tree,
                                     const uint8_t *skipped);
