/* Reading the values of rows of either type as float64. */
#pragma once

#include "algorithms/kernels/vector.h"
#include "mpi/types.h"

KERNEL_INLINE doubles load_part(const void *row, shoal_type type, int64_t at) {
    return type == SHOAL_FLOAT32 ? load_widened((const float *)row + at)
                                 : load_doubles((const double *)row + at);
}

KERNEL_INLINE double load_one(const void *row, shoal_type type, int64_t at) {
    return type == SHOAL_FLOAT32 ? (double)((const float *)row)[at] : ((const double *)row)[at];
}
