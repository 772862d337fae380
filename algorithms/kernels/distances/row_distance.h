/* The float64 squared distance that settles every close call. It has the same bits on every
 * instruction set, in a file that cmake/Kernels.cmake compiles without fused arithmetic. */
#pragma once

#include "algorithms/kernels/row_parts.h"

enum { SUMS = 16, SUM_VECTORS = SUMS / DOUBLE_LANES };

/* Wide rows are added in SUMS interleaved sums, and the columns left over in order. */
KERNEL_INLINE double square_of(const void *a, shoal_type a_type, const void *b, shoal_type b_type,
                               int64_t columns) {
    double total = 0;
    int64_t at = 0;
    if (columns > SUMS) {
        doubles sums[SUM_VECTORS] = {0};
        for (; at + SUMS <= columns; at += SUMS) {
            UNROLLED
            for (int64_t part = 0; part < SUM_VECTORS; part++) {
                const doubles gap = load_part(a, a_type, at + part * DOUBLE_LANES) -
                                    load_part(b, b_type, at + part * DOUBLE_LANES);
                sums[part] += gap * gap;
            }
        }
        UNROLLED
        for (int part = 0; part < SUM_VECTORS / 2; part++) {
            const doubles both = sums[part] + sums[part + SUM_VECTORS / 2];
            UNROLLED
            for (int lane = 0; lane < DOUBLE_LANES; lane += 2)
                total += both[lane] + both[lane + 1];
        }
    }
    for (; at < columns; at++) {
        const double gap = load_one(a, a_type, at) - load_one(b, b_type, at);
        total += gap * gap;
    }
    return total;
}
