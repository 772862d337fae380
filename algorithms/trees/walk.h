/* Takes a table's rows down all the trees of a model. */
#pragma once

#include "algorithms/trees/ensemble.h"

/* Collective. Adds up, for each local row, what the trees' leaves hold, in the order of the trees.
 * `sums` is rows x shoal_outputs(leaf_classes). */
SHOAL_CHECKED shoal_status shoal_sum_trees(shoal_world *world, const shoal_ensemble *ensemble,
                                           const shoal_table *table, double *sums);
