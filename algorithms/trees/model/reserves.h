/* A tree grown to a lesser depth is the deep one cut, but its leaves' values cannot be recovered to
 * the bit from those below them. So a grower can keep, above a node, the leaf that it would have
 * made there. This reserve is the right child of a split that sends every row left, and so is
 * stored, gathered and grafted as any leaf is. All calls are local. */
#pragma once

#include "algorithms/trees/model/builder.h"

/* Gives the reserve, which is open, and moves `open` to where the node itself now goes. */
static inline int32_t shoal_open_reserve(shoal_builder *builder, int32_t *open) {
    *open = shoal_split_at_threshold(builder, *open, 0, SHOAL_LAST_BIN, false);
    return *open + 1;
}

/* The tree that growth to `depth` would give, without reserves. Each split at that depth has one.
 * The result belongs to `arena`. Notes a failure when memory runs out. */
shoal_tree shoal_cut_tree(shoal_arena *arena, const shoal_tree *tree, int64_t columns,
                          int64_t depth);
