/* The hinge loss as an augmented Lagrangian smooths it. A row's dual coefficient is |bound| times
 *
 *     its share = multiplier + residual / width, moved epsilon / width towards 0, and clipped
 *
 * to [-1, 0] for a negative bound, to [0, 1] for a positive one, or for numbers to [-1, 1]. A row
 * is free where its share changes with its residual. */
#pragma once

#include "algorithms/kernels/dispatch.h"

#include <stdbool.h>
#include <stdint.h>

/* Every array here has room for this many items past its last. */
enum { SHOAL_HINGE_PADDING = 8 };

typedef struct shoal_hinge {
    bool is_two_sided; /* for numbers */
    double epsilon, width;
    double *bounds;    /* cost x weight, negative in the earlier class */
    double *residuals; /* target - score */
    double *multipliers;
} shoal_hinge;

enum { SHOAL_PULL, SHOAL_PULL_SIZE, SHOAL_CURVATURE, SHOAL_LINE_SUMS };
enum { SHOAL_HINGE_LOSS, SHOAL_SLACKNESS, SHOAL_DUAL_GAIN, SHOAL_FREE_ROWS, SHOAL_LOSS_SUMS };

/* Each takes the rows from `first` up to `end`. */
typedef struct shoal_hinge_kernels {
    /* With scores raised by step x change, sums coefficient x change, its absolute value, and the
     * loss's second derivative. NULL changes are all 1. */
    void (*probe)(const shoal_hinge *hinge, int64_t first, int64_t end, const double *changes,
                  double step, double sums[SHOAL_LINE_SUMS]);

    /* Sets the shares. Sums the true loss, its excess over the dual's linear part, and the least
     * that the dual gains if the shares become the multipliers. Counts the free rows. */
    void (*assess)(const shoal_hinge *hinge, int64_t first, int64_t end, double *shares,
                   double sums[SHOAL_LOSS_SUMS]);
} shoal_hinge_kernels;

SHOAL_DECLARE_KERNELS(hinge);
