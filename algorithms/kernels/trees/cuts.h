/* Finds the best threshold in each of some columns at one tree node. Sums are integers, so only
 * the gain is rounded. */
#pragma once

#include "algorithms/kernels/dispatch.h"

enum {
    SHOAL_CUT_SLACK = 64, /* rows and bins that may be touched beyond a node's */
    SHOAL_CUT_BATCH = 32, /* the most columns in one call */
    SHOAL_COUNT_SHIFT = 16,
};

typedef enum shoal_criterion {
    SHOAL_AUTO_CRITERION,
    SHOAL_GINI,
    SHOAL_ENTROPY,
    SHOAL_VARIANCE
} shoal_criterion;

/* A row of the table that a tree learns from. A node's are consecutive, class by class. */
typedef struct shoal_drawn_row {
    uint32_t row;
    uint32_t draws : 8, label : 24; /* `draws` is how often the bootstrap took it */
} shoal_drawn_row;

/* How the rows on each side are counted, to hold them to a least number. */
typedef enum shoal_counting {
    SHOAL_UNCOUNTED,      /* any side with weight will do */
    SHOAL_COUNTED_APART,  /* a further channel counts the rows */
    SHOAL_COUNTED_WITHIN, /* each amount of weight also has 1 << SHOAL_COUNT_SHIFT */
} shoal_counting;

/* A quantity that is summed on each side of a cut. Only rows `first` to `end` have any. */
typedef struct shoal_channel {
    const int32_t *amounts; /* by row of the node */
    int32_t first, end;
    int32_t total; /* without any count */
} shoal_channel;

/* For SHOAL_VARIANCE the channels are weight x target, then weight. Otherwise they are the weight
 * of each class in the node. */
typedef struct shoal_node_sums {
    shoal_criterion criterion;
    shoal_counting counting;
    int32_t rows, weight, min_leaf;
    int32_t channel_count; /* without one that counts apart */
    shoal_channel *channels;
    int32_t *histograms; /* 2 x SHOAL_CUT_BATCH x 256 zeros, and left so */
    int32_t *left;       /* room for 256 values for each column and channel */
} shoal_node_sums;

/* Some columns of a node's rows. */
typedef struct shoal_column_batch {
    const uint8_t *table; /* bins, row by row */
    int64_t width;
    const shoal_drawn_row *drawn;
    int64_t count;
    const int32_t *columns;
    const uint8_t *last_bins; /* by column of the table */
    uint8_t *copies;          /* room for each column's bins, SHOAL_CUT_SLACK apart */
} shoal_column_batch;

typedef struct shoal_cut {
    float gain;    /* the fall in weight x impurity, to 15 bits; negative if no cut is allowed */
    int threshold; /* the greatest bin on the left; the lowest of those that tie */
} shoal_cut;

typedef struct shoal_cuts_kernels {
    /* Tells whether it has also filled the copies, as it does for few rows. */
    bool (*in_columns)(const shoal_node_sums *node, const shoal_column_batch *batch,
                       shoal_cut *cuts);
    /* `keys` stand in for one column's bins. */
    shoal_cut (*in_keys)(const shoal_node_sums *node, const uint8_t *keys, int last_key);
} shoal_cuts_kernels;

SHOAL_DECLARE_KERNELS(cuts);
