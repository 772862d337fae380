/* Passes over dense rows for binning. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "algorithms/trees/binning/bins.h"

typedef struct shoal_binning_kernels {
    /* As shoal_bin_dense_rows, but a category without its own bin gets that of a later one, and
     * grouped ones get bin 1. */
    void (*find_bins)(const shoal_binning *binning, const shoal_column *columns,
                      const shoal_rows *rows, shoal_bin_layout layout, uint8_t *bins);

    /* By column. One with only gaps gets infinities. */
    void (*find_extremes)(const shoal_rows *rows, double *least, double *greatest);
} shoal_binning_kernels;

SHOAL_DECLARE_KERNELS(binning);
