/* Products between two small sets of long float64 vectors. BLAS would spend most of its time
 * packing these shapes. */
#pragma once

#include "algorithms/kernels/dispatch.h"

#include <stdint.h>

typedef struct shoal_long_vectors {
    double *values; /* count x length */
    int64_t count, length;
} shoal_long_vectors;

/* In both calls, overlaps[i * stride + j] belongs to a's vector i and b's vector j. */
typedef struct shoal_long_vectors_kernels {
    /* overlaps = a b' */
    void (*overlap)(shoal_long_vectors a, shoal_long_vectors b, double *overlaps, int64_t stride);
    /* a -= overlaps b */
    void (*subtract)(shoal_long_vectors a, shoal_long_vectors b, const double *overlaps,
                     int64_t stride);
} shoal_long_vectors_kernels;

SHOAL_DECLARE_KERNELS(long_vectors);
