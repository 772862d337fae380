/* Finds the best threshold for one column of one tree node. Sums are integers, so only the gain
 * is rounded. */
#pragma once

#include "algorithms/kernels/dispatch.h"

enum { SHOAL_CUT_SLACK = 64 }; /* bytes that may be read beyond a node's bins */

typedef enum shoal_criterion {
    SHOAL_AUTO_CRITERION,
    SHOAL_GINI,
    SHOAL_ENTROPY,
    SHOAL_VARIANCE
} shoal_criterion;

/* A quantity that is summed on each side of a cut. Only rows `first` to `end` have any. */
typedef struct shoal_channel {
    const int32_t *amounts; /* by row of the node */
    int32_t first, end;
    int32_t total;
} shoal_channel;

/* For SHOAL_VARIANCE the channels are weight x target, then weight. Otherwise they are the weight
 * of each class in the node. If `min_leaf` exceeds 1, a further one has a 1 for each row. */
typedef struct shoal_node_sums {
    shoal_criterion criterion;
    int32_t rows, weight, min_leaf;
    int32_t channel_count; /* without the further one */
    shoal_channel *channels;
    int32_t *histogram; /* 256 zeros, and left so */
    int32_t *left;      /* room for 256 values of each channel */
} shoal_node_sums;

typedef struct shoal_cut {
    float gain;    /* the fall in weight x impurity, to 15 bits; negative if no cut is allowed */
    int threshold; /* the greatest bin on the left; the lowest of those that tie */
} shoal_cut;

typedef struct shoal_cuts_kernels {
    shoal_cut (*best)(const shoal_node_sums *node, const uint8_t *bins, int last_bin);
} shoal_cuts_kernels;

SHOAL_DECLARE_KERNELS(cuts);
