/* Rows of floats in 16-bit fixed point, which halves what a gather of them moves.
 *
 * Two consecutive vectors of a row share one vector of 32-bit words, as its upper and lower halves.
 * A value is its int16 times its column's unit. The layout follows the kernels' vector length. */
#pragma once

#include "algorithms/kernels/dispatch.h"

#include <stdint.h>

/* A column's largest size in its units. */
#define SHOAL_PACKED_RANGE 32767.0F

/* The words in a row of `stride` floats, which is a multiple of `lanes`. */
static inline int64_t shoal_packed_stride(int64_t stride, int64_t lanes) {
    return (stride / lanes + 1) / 2 * lanes;
}

typedef struct shoal_packing_kernels {
    /* By column, adds to the weighted sum of squares and raises the largest size. */
    void (*survey)(const float *rows, int64_t count, int64_t stride, const int32_t *weights,
                   double *squares, float *largest);
    /* A column whose unit is 0 comes back as zeros. */
    void (*pack)(const float *rows, int64_t count, int64_t stride, const float *units,
                 int32_t *words);
} shoal_packing_kernels;

SHOAL_DECLARE_KERNELS(packing);
