/* Grows one whole tree on one rank, greedily and depth first (Breiman and others, 1984).
 * A level costs rows x features, and a node a little more for each feature. All calls are local. */
#pragma once

#include "algorithms/trees/growing/split.h"
#include "algorithms/trees/model/node.h"

typedef struct shoal_growth {
    shoal_criterion criterion; /* not SHOAL_AUTO_CRITERION */
    int64_t depth;             /* the most splits above a leaf */
    int64_t min_leaf;          /* distinct rows */
    int64_t features;          /* columns tried at a node, from 1 to all */
    int64_t reserved_levels;   /* from the root, whose nodes keep reserves: see reserves.h */
} shoal_growth;

typedef struct shoal_grower shoal_grower;

/* When memory runs out it notes a failure: agree before using the result. */
shoal_grower *shoal_new_grower(shoal_arena *arena, const shoal_binned_table *table,
                               shoal_growth growth);

/* `draws` says how often each row counts, and takes at least one usable row; NULL takes each once.
 * Adds each split's gain to its column's in `gains`. The tree belongs to `arena`, and has no nodes
 * if memory ran out, which is noted. */
shoal_tree shoal_grow_tree(shoal_arena *arena, shoal_grower *grower, const uint8_t *draws,
                           shoal_random random, double *gains);
