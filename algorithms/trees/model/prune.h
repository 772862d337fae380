/* Minimal cost-complexity pruning (Breiman and others, 1984). It needs only a finished tree, since
 * a split's gain follows from its two sides' covers and means. All calls are local, cost nodes x
 * classes, and note a failure when memory runs out. */
#pragma once

#include "algorithms/kernels/trees/cuts.h"
#include "algorithms/trees/model/node.h"

/* Gives the smallest subtree with the least mean impurity + `leaf_cost` x leaves, or the tree
 * itself if the cost is 0. Entropy is in bits. Sets `gains` in proportion to what each of the
 * `columns` gains in the result, which belongs to `arena`. */
shoal_tree shoal_prune_tree(shoal_arena *arena, const shoal_tree *tree, shoal_criterion criterion,
                            double leaf_cost, int64_t columns, double *gains);
