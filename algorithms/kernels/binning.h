/* Passes over dense rows for binning. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "algorithms/trees/bins.h"

typedef struct shoal_binning_kernels {
    /* Writes each cell's bin, row by row. A category without its own gets that of a later one. */
    void (*find_bins)(const shoal_binning *binning, const shoal_column *columns,
                      const shoal_rows *rows, uint8_t *bins);

    /* By column. One with only gaps gets infinities. */
    void (*find_extremes)(const shoal_rows *rows, double *least, double *greatest);
} shoal_binning_kernels;

SHOAL_DECLARE_KERNELS(binning);
