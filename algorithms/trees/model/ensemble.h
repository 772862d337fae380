/* What every tree model learns: a binning, and trees laid end to end in flat arrays.
 *
 * A row has `outputs` sums, which start at `base`. Each tree adds its vote times the outcome that
 * the row reaches. If leaves hold numbers, tree t adds to sum t % outputs alone. */
#pragma once

#include "algorithms/algorithm.h"
#include "algorithms/trees/model/node.h"

enum { SHOAL_SET_WORDS = sizeof(shoal_bin_set) / sizeof(uint64_t) };

typedef struct shoal_ensemble {
    int64_t columns, trees;
    int64_t leaf_classes; /* 0 if leaves hold numbers */
    int64_t outputs;      /* equals leaf_classes unless that is 0 */
    int64_t cover_count, other_cover_count;
    int64_t edge_count, node_words, value_count, set_words;
    const int64_t *edge_ends;                         /* by column */
    const int64_t *node_ends, *value_ends, *set_ends; /* by tree */
    const double *edges;
    const int32_t *link_bits; /* by tree */
    const uint32_t *nodes;
    const double *values;
    const uint64_t *sets;                         /* of shoal_bin_set */
    const double *base;                           /* by output */
    const double *votes;                          /* by tree */
    const int64_t *cover_ends, *other_cover_ends; /* by tree */
    int64_t bound_count;                          /* 0 unless grown on exact thresholds */
    const int64_t *bound_ends;
    const double *bounds;
    const uint8_t *covers;
    const float *other_covers;
    const double *importance;
} shoal_ensemble;

extern const shoal_field shoal_ensemble_fields[];

/* Local. */
shoal_binning shoal_ensemble_binning(const shoal_ensemble *ensemble);
void shoal_set_binning(shoal_ensemble *ensemble, const shoal_binning *binning);
shoal_tree shoal_ensemble_tree(const shoal_ensemble *ensemble, int64_t index);
int64_t shoal_most_leaves(const shoal_ensemble *ensemble); /* of any one tree */

/* Local. Turns each column's gain into its share, and keeps them. Set the binning first. */
void shoal_set_importance(shoal_ensemble *ensemble, double *gains);

/* The first of a row's sums that a tree adds to. */
static inline int64_t shoal_output_of(const shoal_ensemble *ensemble, int64_t index) {
    return ensemble->leaf_classes ? 0 : index % ensemble->outputs;
}

/* Sets each of some rows' sums to the base. */
static inline void shoal_start_sums(const shoal_ensemble *ensemble, int64_t rows, double *sums) {
    for (int64_t output = 0; output < ensemble->outputs; output++)
        for (int64_t row = 0; row < rows; row++)
            sums[row * ensemble->outputs + output] = ensemble->base[output];
}

/* Collective. Lays out `ensemble->trees` trees, of which each rank has some in `grown` and no
 * nodes for the others. The ranks of a node hold the trees from `first` up to `end` between them.
 * Set `leaf_classes` first. If `base` is not set, this sets it to zeros, and `outputs` to suit. */
SHOAL_CHECKED shoal_status shoal_gather_trees(shoal_arena *arena, const shoal_tree *grown,
                                              int64_t first, int64_t end, shoal_ensemble *ensemble);

/* Local. Marks the columns that nodes name, and counts them, but stops at over half of all. Leaves
 * name column 0. */
int64_t shoal_mark_tested_columns(const shoal_ensemble *ensemble, int32_t *is_marked);

/* Collective. A wide table's edges can outweigh it, and its trees test few columns. Unless they
 * test most, this leaves the others no edges. */
SHOAL_CHECKED shoal_status shoal_drop_untested_edges(shoal_arena *arena, shoal_ensemble *ensemble);

/* Collective. Gathers trees that every rank has, and drops the untested edges. */
SHOAL_CHECKED shoal_status shoal_keep_trees(shoal_arena *arena, const shoal_tree *grown,
                                            shoal_ensemble *ensemble);

/* Collective. Fails unless every walk stays inside the arrays and ends at a leaf. */
SHOAL_CHECKED shoal_status shoal_check_ensemble(shoal_world *world, const shoal_ensemble *ensemble,
                                                int64_t leaf_classes, int64_t outputs);
