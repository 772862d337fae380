/* What split search asks about a tree node's bins before it tries thresholds. */
#pragma once

#include "algorithms/kernels/trees/cuts.h"

enum { SHOAL_NO_RANK = -1 };

typedef struct shoal_node_bins_kernels {
    /* Sets varies[column] to 0 where all rows have one bin, and tells whether any column varies.
     * SHOAL_CUT_SLACK zeros follow the columns. */
    bool (*find_varying)(const uint8_t *table, int64_t width, const shoal_drawn_row *drawn,
                         int64_t rows, uint8_t *varies);

    /* Ranks the bins that have weight by sum / weight, to 15 bits and then by number, and gives how
     * many they are. The others get SHOAL_NO_RANK. All arrays have 256 places; the first two have
     * zeros beyond `last_bin`, and are left all zero. */
    int (*rank_bins)(int32_t *weights, int32_t *sums, int last_bin, int32_t *ranks);
} shoal_node_bins_kernels;

SHOAL_DECLARE_KERNELS(node_bins);
