/* What the kernels that read and write numbers share. */
#pragma once

#include "algorithms/kernels/integers.h"

enum { EXACT_POWERS = 22 };

KERNEL_INLINE doubles fused(doubles a, doubles b, doubles c) {
    doubles sum;
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        sum[lane] = __builtin_fma(a[lane], b[lane], c[lane]);
    return sum;
}

/* For exponents up to EXACT_POWERS. */
KERNEL_INLINE doubles powers_of_ten(words exponents) {
    doubles power = repeat_double(1);
    double factor = 10;
    UNROLLED
    for (uint64_t bit = 1; bit <= EXACT_POWERS; bit *= 2) {
        power = choose_doubles((exponents & bit) != 0, power * factor, power);
        factor *= factor;
    }
    return power;
}
