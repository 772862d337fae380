/* Copies parts of finished trees into one that is being built. All calls are local. */
#pragma once

#include "algorithms/trees/model/builder.h"

static inline int64_t shoal_leaf_outcome(const shoal_tree *tree, int64_t leaf) {
    return shoal_node_link(shoal_node_at(tree, leaf)) - shoal_first_stop(tree);
}

/* Makes the `open` node what node `at` of the tree is. Gives its left child, or 0 for a leaf. */
int32_t shoal_copy_node(shoal_builder *builder, int32_t open, const shoal_tree *tree, int64_t at,
                        double cover);

/* Makes the `open` node the root of a copy of the tree. Notes a failure when memory runs out. */
void shoal_graft(shoal_world *world, shoal_builder *builder, int32_t open, const shoal_tree *tree);

/* The same in steps. Splits, and leaves with values, are made in the order that they first were. */
typedef struct shoal_grafting {
    shoal_builder *builder;
    const shoal_tree *tree;
    double *covers;
    int32_t *copies;          /* by node */
    int32_t *splits, *leaves; /* nodes, in that order */
    int64_t splits_done, leaves_done;
    const double *split_gains; /* if set, each is added to its column's gain */
    double *column_gains;
} shoal_grafting;

/* Notes a failure when memory runs out, and then no step may follow. */
shoal_grafting shoal_start_graft(shoal_arena *arena, shoal_builder *builder, int32_t open,
                                 const shoal_tree *tree);

/* Copies the first `splits`, and the leaves before one with values. Gives that one, left open. */
int32_t shoal_graft_up_to(shoal_grafting *graft, int64_t splits, int32_t leaf);

void shoal_end_graft(shoal_grafting *graft);
