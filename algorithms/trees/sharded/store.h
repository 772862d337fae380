/* Passes a grown tree to a builder. */
#pragma once

#include "algorithms/trees/model/builder.h"
#include "algorithms/trees/sharded/grower.h"

/* Local. Makes the `open` node this split, and gives its left child. */
static inline int32_t shoal_store_split(shoal_builder *builder, int32_t open,
                                        const shoal_bin_split *split) {
    return split->is_set ? shoal_split_by_set(builder, open, split->column, split->goes_right)
                         : shoal_split_at_threshold(builder, open, split->column, split->threshold,
                                                    split->gaps_go_right);
}

/* Local. Gives the builder every split, and writes the builder's number for each node. The leaves
 * are left open. */
static inline void shoal_store_splits(shoal_builder *builder, const shoal_grown_tree *tree,
                                      int32_t *places) {
    places[0] = 0;
    for (int64_t at = 0; at < tree->node_count; at++) {
        const int64_t left = tree->nodes[at].left;
        if (!left)
            continue;
        places[left] = shoal_store_split(builder, places[at], &tree->nodes[at].split);
        places[left + 1] = places[left] + 1;
    }
}
