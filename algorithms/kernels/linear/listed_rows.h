/* Float64 products with some of a table's rows, which a rising list names. `origin` is subtracted
 * from dense rows only. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/table.h"

typedef struct shoal_listed_rows {
    const shoal_rows *all;
    const double *origin;
    const int32_t *rows;
    int64_t count;
} shoal_listed_rows;

typedef struct shoal_listed_rows_kernels {
    /* Sets each listed row's product with `vector`. */
    void (*multiply)(const shoal_listed_rows *x, const double *vector, double *products);

    /* Adds each listed row, or its cells' squares, times its factor. */
    void (*add)(const shoal_listed_rows *x, const double *factors, bool squares, double *sum);

    /* The same for sparse rows in whole numbers, whose order does not matter. Each term is
     * multiplied by `scale` and truncated. */
    void (*add_whole)(const shoal_listed_rows *x, const double *factors, bool squares, double scale,
                      int64_t *sum);
} shoal_listed_rows_kernels;

SHOAL_DECLARE_KERNELS(listed_rows);
