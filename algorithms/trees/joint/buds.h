/* Finishes the small nodes of a trunk, each on one rank. */
#pragma once

#include "algorithms/trees/growing/grower.h"

typedef struct shoal_bud {
    shoal_open_node at;
    int64_t splits_before; /* the trunk's, when the bud's turn came */
} shoal_bud;

/* By bud. */
typedef struct shoal_shoots {
    shoal_tree *trees;
    const double **gains; /* by split */
} shoal_shoots;

/* Collective. Grows the buds that `trunk` has left, handing a rank up to `batch_rows` at a time.
 * Only the rank `owner` gets the shoots. */
SHOAL_CHECKED shoal_status shoal_grow_buds(shoal_arena *arena, const shoal_grower *trunk,
                                           const uint8_t *draws, const shoal_bud *buds,
                                           int64_t count, int64_t batch_rows, int owner,
                                           shoal_shoots *shoots);
