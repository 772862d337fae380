/* Takes binned rows down trees. */
#pragma once

#include "algorithms/trees/ensemble.h"

enum { SHOAL_WALK_ROWS = 512 };

/* Up to SHOAL_WALK_ROWS consecutive rows. */
typedef struct shoal_binned_rows {
    const uint8_t *bins;
    int64_t columns;
    bool may_have_gaps;
} shoal_binned_rows;

/* Local. Sets outcomes[row] for each of the `count` rows in `chosen`. */
void shoal_walk(const shoal_tree *tree, const shoal_binned_rows *rows, const uint16_t *chosen,
                int64_t count, uint32_t outcomes[SHOAL_WALK_ROWS]);

/* Collective. Adds up, for each local row, what the trees' leaves hold, in the order of the trees.
 * `sums` is rows x shoal_outputs(leaf_classes). */
SHOAL_CHECKED shoal_status shoal_sum_trees(shoal_world *world, const shoal_ensemble *ensemble,
                                           const shoal_table *table, double *sums);
