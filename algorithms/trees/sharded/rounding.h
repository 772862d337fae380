/* Turns a table's targets and some weights into the integers that the sharded grower sums. */
#pragma once

#include "algorithms/trees/sharded/grower.h"
#include "mpi/block_sum.h"

typedef struct shoal_rounding {
    const shoal_table *table;
    shoal_row_targets targets;
    double centre;      /* of a target of numbers */
    double target_unit; /* a node's mean is centre + target_unit x amount / weight */

    int32_t *weights, *amounts;
    shoal_block_sum *sums;
} shoal_rounding;

/* Local. Rows whose weight in the table is 0 are not taken. Notes a lack of memory. */
shoal_rounding shoal_new_rounding(shoal_arena *arena, const shoal_table *table, bool has_weights);

/* Collective. `weights` is by local row, or NULL if the rounding has none. The heaviest row keeps
 * 20 to 30 bits, and no row rounds to 0. */
void shoal_round_targets(shoal_world *world, shoal_rounding *rounding, const double *weights);
