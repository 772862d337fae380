/* Takes a table's rows down all the trees of a model. */
#pragma once

#include "algorithms/trees/model/ensemble.h"

/* Collective. Sets each local row's `outputs` sums. Trees are added in their order. */
SHOAL_CHECKED shoal_status shoal_sum_trees(shoal_world *world, const shoal_ensemble *ensemble,
                                           const shoal_table *table, double *sums);

/* A rank's rows as bins, for a fit that scores each tree as it comes. */
typedef struct shoal_held_bins shoal_held_bins;

/* Collective. Of the ensemble, only the binning need be set. */
SHOAL_CHECKED shoal_status shoal_hold_bins(shoal_arena *arena, const shoal_ensemble *ensemble,
                                           const shoal_table *table, shoal_held_bins **held);

/* Local. Adds the tree's vote times each row's outcome to sums + row * stride. */
void shoal_add_tree(const shoal_held_bins *held, const shoal_tree *tree, double *sums,
                    int64_t stride);
