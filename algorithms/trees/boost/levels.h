/* The rows' gradients and hessians as the integers that the grower sums. They are rounded at random
 * (Shi and others, 2022), to scales that let one addition carry both and a count. */
#pragma once

#include "algorithms/trees/boost/scored_rows.h"
#include "mpi/random.h"

typedef struct shoal_levels {
    int32_t *gradients, *hessians; /* the second is NULL if all are 1 */
    double per_gradient, per_hessian;
    shoal_block_sum *magnitudes;
} shoal_levels;

/* Local. Notes a failure when memory runs out. */
shoal_levels shoal_new_levels(shoal_arena *arena, const shoal_scored_rows *rows);

/* Collective. */
void shoal_find_levels(shoal_levels *levels, const shoal_scored_rows *rows, int32_t output,
                       shoal_random *random);
