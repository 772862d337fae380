/* Grows one tree on all ranks together. Each sums integers over its own rows into histograms, and
 * totals and searches those of its own share of the columns, so the tree is the same on any number
 * of ranks. Only the smaller child is summed; the other is the parent less that.
 *
 * A batch of nodes, usually a level, costs three reductions, under rows x columns / 2 additions,
 * and a scan of columns x bins x classes for each node. A short, wide table goes by stripe.h. */
#pragma once

#include "algorithms/kernels/trees/bin_scan.h"
#include "algorithms/trees/sharded/shard.h"

/* What one tree learns from, by local row. Over all ranks, the weights and the amounts' magnitudes
 * must each total less than 2^50. Smaller totals are faster: one pass serves if the bits of both,
 * a sign and the row count fit in 64, or if an average row's are at most 2^10. */
typedef struct shoal_row_targets {
    const int32_t *amounts;  /* weight x target, or a gradient; only for SHOAL_SQUARES_GAIN */
    const int32_t *weights;  /* not negative; NULL on all ranks for 1 each */
    const int32_t *labels;   /* only for Gini and entropy */
    const uint8_t *is_taken; /* NULL for all rows; the others play no part */

    /* NULL, or see kept_roots.h. It needs SHOAL_SQUARES_GAIN, the same rows taken for every tree,
     * and amounts and weights of 0 for the others. */
    const struct shoal_kept_root *kept_root;
} shoal_row_targets;

/* In the units of the targets' integers. */
typedef struct shoal_split_rules {
    shoal_gain_kind kind;
    int64_t min_leaf;         /* rows on each side */
    int64_t min_node;         /* rows that a node needs to be split; 0 for any */
    double min_weight;        /* on each side, which always needs some */
    double least_gain;        /* a split must gain more; below 0 allows one that gains nothing */
    double l2;                /* for SHOAL_SQUARES_GAIN */
    double category_prior;    /* weight that draws a category's mean to the node's, to rank it */
    int64_t min_category;     /* rows that a category needs to be ranked; 0 for any */
    const uint8_t *is_usable; /* by column; NULL for all */
} shoal_split_rules;

typedef struct shoal_tree_limits {
    int64_t classes;       /* 0 for SHOAL_SQUARES_GAIN */
    int64_t depth, leaves; /* INT64_MAX for no limit. With few leaves the best splits come first */
} shoal_tree_limits;

typedef struct shoal_bin_split {
    double gain; /* the fall in weight x impurity */
    int32_t column;
    uint8_t threshold; /* greater bins go right, unless it is a set */
    bool is_set, gaps_go_right;
    uint64_t goes_right[SHOAL_BINS / 64]; /* a bit for each bin, for either kind */
} shoal_bin_split;

typedef struct shoal_grown_node {
    int64_t left; /* 0 for a leaf; the right child follows the left, and both their parent */
    int64_t depth;
    int64_t rows, weight, amount; /* over all ranks */
    int64_t first, count;         /* its local rows in the tree's `order` */
    shoal_bin_split split;
} shoal_grown_node;

/* It belongs to the grower, and lasts until the next is grown. The root is first. */
typedef struct shoal_grown_tree {
    int64_t node_count;
    shoal_grown_node *nodes;
    const int64_t *class_weights; /* nodes x classes */
    const uint32_t *order;        /* the local rows that were taken, leaf by leaf */
} shoal_grown_tree;

typedef struct shoal_sharded_grower shoal_sharded_grower;

/* Collective. */
SHOAL_CHECKED shoal_status shoal_new_sharded_grower(shoal_arena *arena, const shoal_shard *shard,
                                                    shoal_tree_limits limits,
                                                    shoal_sharded_grower **grower);

/* Collective. A node of one class is never split. */
SHOAL_CHECKED shoal_status shoal_grow_sharded(shoal_sharded_grower *grower,
                                              const shoal_row_targets *targets,
                                              const shoal_split_rules *rules,
                                              shoal_grown_tree *tree);

/* Local. Takes `count` rows of any shard with the same binning down the tree: sorts `order` leaf by
 * leaf, and replaces the tree's `order` and each node's `first` and `count`. `spare` is as long,
 * and `order` has SHOAL_ROWS_AHEAD more. */
void shoal_route_rows(const shoal_shard *shard, uint32_t *order, int64_t count, uint32_t *spare,
                      shoal_grown_tree *tree);

/* Local. One step of that: gives the node's two children their `first` and `count`. */
void shoal_divide_rows(const shoal_shard *shard, uint32_t *order, uint32_t *spare,
                       shoal_grown_node *nodes, int64_t node);
