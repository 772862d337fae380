/* A rank's rows as bins, for work that takes them down one tree at a time. */
#pragma once

#include "algorithms/kernels/trees/descent.h"
#include "algorithms/trees/model/ensemble.h"

enum { SHOAL_MOST_SPREAD_COLUMNS = 1024 }; /* sparse rows are not spread out over more */

typedef struct shoal_held_bins shoal_held_bins;

/* Collective. Of the ensemble, only the binning need be set. */
SHOAL_CHECKED shoal_status shoal_hold_bins(shoal_arena *arena, const shoal_ensemble *ensemble,
                                           const shoal_table *table, shoal_held_bins **held);

/* Local. Adds the tree's vote times each row's outcome to sums + row * stride. */
void shoal_add_tree(const shoal_held_bins *held, const shoal_tree *tree, double *sums,
                    int64_t stride);

/* Local. The same for up to SHOAL_WALK_ROWS rows and a tree without bounds. */
void shoal_add_tree_to_tile(shoal_tree tree, const shoal_binned_rows *rows, int64_t count,
                            double *sums, int64_t outputs);

/* Local. The same for rows whose outcomes are known. */
void shoal_add_outcomes(shoal_tree tree, const uint32_t *outcomes, int64_t count, double *sums,
                        int64_t outputs);
