/* Householder's QR of a triangle that stands on a tile of rows. LAPACK's takes columns, and is
 * several times slower on shapes this short. */
#pragma once

#include "algorithms/kernels/linear/products.h"

enum { SHOAL_REFLECTOR_LENGTH = SHOAL_TILE_ROWS + 8 };

typedef struct shoal_reflections_kernels {
    /* Replaces the upper triangle R, which is columns x stride, so that R'R grows by X'X. The tile
     * is float64, counts as zero before column `first`, and is used up. What lies below R's
     * diagonal means nothing. `reflectors` is room for columns x SHOAL_REFLECTOR_LENGTH. */
    void (*absorb)(const shoal_tile *x, int64_t first, double *triangle, double *reflectors);
} shoal_reflections_kernels;

SHOAL_DECLARE_KERNELS(reflections);
