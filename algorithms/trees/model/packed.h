/* Trees as bytes, for a checkpoint or for another rank. In a list of trees, one without nodes
 * stands for one that is absent. */
#pragma once

#include "algorithms/checkpoint.h"
#include "algorithms/trees/model/node.h"

/* A tree's arrays. */
typedef enum shoal_tree_part {
    SHOAL_NODES,
    SHOAL_VALUES,
    SHOAL_SETS,
    SHOAL_BOUNDS,
    SHOAL_COVERS,
    SHOAL_OTHER_COVERS,
    SHOAL_TREE_PARTS
} shoal_tree_part;

typedef struct shoal_span {
    const void *items;
    int64_t count;
    size_t size;
} shoal_span;

/* Local. */
shoal_span shoal_part_of(const shoal_tree *tree, shoal_tree_part which);

/* Local. The trees with their places in the list. Notes a failure when memory runs out. */
shoal_kept_bytes shoal_pack_trees(shoal_arena *arena, const shoal_tree *trees, int64_t count);

/* Local. Puts the trees of some packs, laid end to end, in their places. They point into those. */
void shoal_unpack_trees(shoal_kept_bytes packs, shoal_tree *trees);

/* For a checkpoint's `list`. Each rank saves those that it has among the first `count` trees. On
 * restoring, every rank gets all, for as long as `arena` lasts. */
void shoal_checkpoint_trees(shoal_state *state, shoal_arena *arena, shoal_tree *trees,
                            int64_t count);
