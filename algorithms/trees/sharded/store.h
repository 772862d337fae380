/* Passes a grown tree to a builder. */
#pragma once

#include "algorithms/trees/builder.h"
#include "algorithms/trees/sharded/grower.h"

/* Local. Gives the builder every split, and writes the builder's number for each node. The leaves
 * are left open. */
static inline void shoal_store_splits(shoal_builder *builder, const shoal_grown_tree *tree,
                                      int32_t *places) {
    places[0] = 0;
    for (int64_t at = 0; at < tree->node_count; at++) {
        const int64_t left = tree->nodes[at].left;
        const shoal_bin_split *split = &tree->nodes[at].split;
        if (!left)
            continue;
        places[left] =
            split->is_set
                ? shoal_split_by_set(builder, places[at], split->column, split->goes_right)
                : shoal_split_at_threshold(builder, places[at], split->column, split->threshold,
                                           split->gaps_go_right);
        places[left + 1] = places[left] + 1;
    }
}
