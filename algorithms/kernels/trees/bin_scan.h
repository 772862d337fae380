/* Finds the best cut in each lane of a group's histogram. Sums are exact; only gains are rounded.
 */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "algorithms/kernels/trees/cell_packing.h"

typedef enum shoal_gain_kind {
    SHOAL_SQUARES_GAIN, /* amount^2 / (weight + l2): variance, or a Newton step */
    SHOAL_GINI_GAIN,
    SHOAL_ENTROPY_GAIN /* in nats */
} shoal_gain_kind;

/* A cut's gain is the scores of its sides less the node's. */
typedef struct shoal_scanned_node {
    shoal_gain_kind kind;
    shoal_cell_packing packing;
    shoal_cell_sums sums;
    int64_t min_leaf;
    double min_weight, l2;
    double score, noise; /* a gain within the noise of rounding counts as 0 */

    int64_t class_count; /* that have rows here */
    int32_t *classes;
    double *class_weights;
    double *left_weights; /* room for 8 for each class */
} shoal_scanned_node;

typedef struct shoal_lane_cuts {
    double gains[SHOAL_GROUP_LANES];
    int64_t bins[SHOAL_GROUP_LANES]; /* the last on the left; the lowest of those that tie */
} shoal_lane_cuts;

typedef struct shoal_bin_scan_kernels {
    /* Replaces each lane's cut by any that gains more, and tells whether one did. The left side is
     * bins from `first` up to some bin; all others are on the right. A class has `packing.words`
     * planes, which are `plane` apart. */
    bool (*scan)(const shoal_scanned_node *node, const uint64_t *cells, int64_t plane, int first,
                 int bins, shoal_lane_cuts *cuts);

    /* Each one's place in the order of distinct keys. Both arrays have 256 items. */
    void (*rank)(const double *keys, int count, uint8_t *ranks);
} shoal_bin_scan_kernels;

SHOAL_DECLARE_KERNELS(bin_scan);
