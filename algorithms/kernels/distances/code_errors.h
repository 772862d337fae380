/* The error bound of tiles.h, for the kernels that multiply codes. */
#pragma once

#include "algorithms/kernels/distances/tiles.h"
#include "algorithms/kernels/lanes.h"

/* How far a distance may be from the root of its estimated square. */
typedef struct error_rates {
    float per_step, relative, fixed;
} error_rates;

/* `lost_bits` low bits of the square are unknown. The factor over 1 covers the rounding of rows to
 * float32 and of the lengths that set their steps. */
KERNEL_INLINE error_rates rates_for(const shoal_panels *panels, int lost_bits) {
    const float columns = 2 * (float)panels->codes.pairs;
    const float per_step = sqrtf(columns) * (1.03F + columns * 0x1p-22F);
    return (error_rates){.per_step = per_step,
                         .relative = per_step / (2 * SHOAL_CODE_STEPS) +
                                     (float)(32 + (1 << lost_bits)) * 0x1p-23F,
                         .fixed = panels->slack};
}

/* An estimated square is within 2^-20 (|x|^2 + |p|^2) of that between the codes, and
 * |p|^2 <= 2 |x|^2 + 2 d^2. This is the share of |x|^2; that of d^2 is in `relative`. */
#define CANCELLATION 0x1.8p-19F
