/* The two factor matrices of a low-rank model. U V' does not change when U becomes U A and V
 * becomes V inverse(A)', and ALS uses that freedom twice. A side is aligned when its Gram matrix is
 * diagonal, which leaves each row of the other side a nearly diagonal system. The sides are
 * balanced when U'U and V'V are the same diagonal matrix, which gives the least sum of squares for
 * their product.
 *
 * A rank sums, turns and packs only the rows of its own partition; routes.h moves them. */
#pragma once

#include "algorithms/ratings/ratings.h"

typedef struct shoal_factors {
    int64_t rank;
    int64_t stride; /* from row to row; the rest of a row is zero */
    int64_t rows[SHOAL_SIDES];
    float *of[SHOAL_SIDES];     /* room for all rows, once per node */
    float *biases[SHOAL_SIDES]; /* the same */
    float *gram; /* the diagonal of the aligned side's, largest first; `stride` values */
} shoal_factors;

/* Collective. Rotates both sides until this one is aligned. */
SHOAL_CHECKED shoal_status shoal_align_factors(shoal_world *world, shoal_factors *factors,
                                               int side);

/* Collective. The side that has not changed must be aligned. */
SHOAL_CHECKED shoal_status shoal_balance_factors(shoal_world *world, shoal_factors *factors,
                                                 int changed);

/* One side as the other side's updates read it. */
typedef struct shoal_packed_side {
    int32_t *words; /* once per node, in the layout of kernels/ratings/packing.h */
    float *units;   /* by factor */
    float *spread;  /* each factor's mean square over the observed cells */
} shoal_packed_side;

/* Collective. Fills `packed`. Row r has `counts[r]` cells. */
SHOAL_CHECKED shoal_status shoal_pack_factors(shoal_world *world, const shoal_factors *factors,
                                              int side, const int32_t *counts,
                                              const shoal_packed_side *packed);

/* Collective. Keeps the strongest `rank` factors, and moves the rows to a stride no longer than
 * now. */
void shoal_narrow_factors(shoal_world *world, shoal_factors *factors, int64_t rank, int64_t stride);
