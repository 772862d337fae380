/* Copies parts of finished trees into one that is being built. All calls are local. */
#pragma once

#include "algorithms/trees/builder.h"

static inline int64_t shoal_leaf_outcome(const shoal_tree *tree, int64_t leaf) {
    return shoal_node_link(shoal_node_at(tree, leaf)) - shoal_first_stop(tree);
}

/* Makes the `open` node what node `at` of the tree is. Gives its left child, or 0 for a leaf. */
int32_t shoal_copy_node(shoal_builder *builder, int32_t open, const shoal_tree *tree, int64_t at,
                        double cover);

/* Makes the `open` node the root of a copy of the tree. Notes a failure when memory runs out. */
void shoal_graft(shoal_world *world, shoal_builder *builder, int32_t open, const shoal_tree *tree);
