/* Finds where values fall among a column's edges. */
#pragma once

#include "algorithms/kernels/dispatch.h"

#include <stdint.h>

typedef struct shoal_binning_kernels {
    /* How many of at most 255 rising edges are below each value; none are below NaN. */
    void (*count_edges_below)(const double *edges, int64_t edge_count, const double *values,
                              int64_t count, uint8_t *below);
} shoal_binning_kernels;

SHOAL_DECLARE_KERNELS(binning);
