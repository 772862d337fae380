/* What every tree model learns: a binning, and trees laid end to end in flat arrays. */
#pragma once

#include "algorithms/algorithm.h"
#include "algorithms/trees/node.h"

typedef struct shoal_ensemble {
    int64_t columns, trees;
    int64_t leaf_classes; /* 0 if leaves hold numbers */
    int64_t edge_count, node_words, value_count, set_words;
    const int64_t *edge_ends;                         /* by column */
    const int64_t *node_ends, *value_ends, *set_ends; /* by tree */
    const double *edges;
    const int32_t *link_bits; /* by tree */
    const uint32_t *nodes;
    const double *values;
    const uint64_t *sets; /* of shoal_bin_set */
    const double *importance;
} shoal_ensemble;

extern const shoal_field shoal_ensemble_fields[];

/* Local. */
shoal_binning shoal_ensemble_binning(const shoal_ensemble *ensemble);
void shoal_set_binning(shoal_ensemble *ensemble, const shoal_binning *binning);
shoal_tree shoal_ensemble_tree(const shoal_ensemble *ensemble, int64_t index);

/* Collective. Lays out `ensemble->trees` trees, of which each rank has some in `grown` and no
 * nodes for the others. The ranks of a node hold the trees from `first` up to `end` between them.
 */
SHOAL_CHECKED shoal_status shoal_gather_trees(shoal_arena *arena, const shoal_tree *grown,
                                              int64_t first, int64_t end, shoal_ensemble *ensemble);

/* Collective. Fails unless every walk stays inside the arrays and ends at a leaf. */
SHOAL_CHECKED shoal_status shoal_check_ensemble(shoal_world *world, const shoal_ensemble *ensemble,
                                                int64_t leaf_classes);
