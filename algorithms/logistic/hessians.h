/* The solver's preconditioner: an estimate of the Hessian's block for each output.
 *
 * A block is the Gram matrix of a sample of rows, each drawn by its curvature times its squared
 * length, so that rare columns are not missed. One rank holds and factors it. With too many classes
 * they all share one block, and with too many columns only a diagonal is used. Every function is
 * collective unless it says otherwise. */
#pragma once

#include "algorithms/logistic/objective.h"

typedef struct shoal_hessians shoal_hessians;

/* Local. How many blocks there will be, which is the objective's `curved`. */
int64_t shoal_hessian_blocks(const shoal_table *table, int64_t outputs);

SHOAL_CHECKED shoal_status shoal_hessians_new(shoal_arena *arena, const shoal_objective *objective,
                                              uint64_t seed, shoal_hessians **hessians);

/* Local. About how many evaluations of the objective an estimate costs. */
double shoal_hessians_cost(const shoal_hessians *self);

/* Estimates them at the point evaluated last. At the start, all outputs' blocks are taken alike. */
SHOAL_CHECKED shoal_status shoal_hessians_estimate(shoal_hessians *self, bool is_start);

/* Local. A rough value of one entry on the diagonal. */
double shoal_hessians_diagonal(const shoal_hessians *self, int64_t output, int64_t column);

/* Replaces `vector` by its product with the inverse. If `is_free` is not NULL, that is the inverse
 * of the part that it marks, and the vector is 0 elsewhere. */
void shoal_hessians_solve(shoal_hessians *self, const bool *is_free, double *vector);
