/* One tree from sharded rows. All ranks grow its trunk together, from histograms. A node with few
 * rows costs less to send than its histograms, and becomes a twig that one rank finishes. How few
 * depends on the table's shape alone, so the tree is the same on any number of ranks. */
#pragma once

#include "algorithms/trees/growing/grow.h"

/* Collective. `arena` owns the binning. The tree belongs to `tree_arena`, and only rank 0 has it.
 */
SHOAL_CHECKED shoal_status shoal_grow_from_shards(shoal_arena *arena, const shoal_table *table,
                                                  int64_t bins, shoal_growth growth,
                                                  shoal_binning *binning, shoal_arena *tree_arena,
                                                  shoal_tree *tree);
