/* Finds where values fall among a column's edges. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/table.h"

enum { SHOAL_BINNED_AT_ONCE = 256 }; /* the most rows in one call */

typedef struct shoal_binning_kernels {
    /* For one column of dense rows, writes 0 for NaN, or else 1 + how many of at most 254 rising
     * edges are below the value. The bins are `stride` apart. */
    void (*find_bins)(const double *edges, int64_t edge_count, const shoal_rows *rows,
                      int64_t column, uint8_t *bins, int64_t stride);
} shoal_binning_kernels;

SHOAL_DECLARE_KERNELS(binning);
