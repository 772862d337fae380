/* Sorts a list of rows into those that go left and those that go right. */
#pragma once

#include "algorithms/kernels/dispatch.h"

enum { SHOAL_SIDES_AHEAD = 128 };

typedef struct shoal_sides_kernels {
    /* Row r goes right if sides[bins[r]] is 1. Those move to `right`, which is as long, and
     * the others to the front, all in order. Gives the number on the right. It reads entries ahead
     * of the list, to prefetch. */
    int64_t (*divide)(const uint8_t *bins, const uint8_t sides[256], uint32_t *rows, int64_t count,
                      uint32_t *right);
} shoal_sides_kernels;

SHOAL_DECLARE_KERNELS(sides);
