/* The distance that decides between neighbours. It has the same bits on every instruction set. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/table.h"

typedef struct shoal_pairs_kernels {
    /* The float64 squared distance between two dense rows; or infinity, if float32 arithmetic
     * proves that it is well above `most`. */
    double (*square_within)(const shoal_rows *a, int64_t a_row, const shoal_rows *b, int64_t b_row,
                            double most);
} shoal_pairs_kernels;

SHOAL_DECLARE_KERNELS(pairs);
