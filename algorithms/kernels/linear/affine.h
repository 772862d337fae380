/* Scores of rows under a linear model, in float64 whatever the rows' type. A row's scores have the
 * same bits wherever the row stands. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/table.h"

typedef struct shoal_affine_kernels {
    /* out = (rows - origin) slopes' + level, where `slopes` is outputs x columns and `out` is
     * rows x outputs. Sparse rows are taken as they are, and `origin` is not read. */
    void (*score)(const shoal_rows *rows, const double *origin, const double *slopes,
                  const double *level, int64_t outputs, double *out);

    /* sums += amounts' (rows - origin), for dense rows. A NULL `origin` is zeros. */
    void (*add_rows)(const shoal_rows *rows, const double *origin, const double *amounts,
                     double *sums);
} shoal_affine_kernels;

SHOAL_DECLARE_KERNELS(affine);
