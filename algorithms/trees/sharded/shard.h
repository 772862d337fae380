/* One rank's rows as bins, laid out for histograms and for dividing a node's rows.
 *
 * Columns that can be split are sorted by kind and by their number of bins, and then taken eight at
 * a time as the lanes of a group. A histogram has, for each group and bin, one cell for each lane.
 */
#pragma once

#include "algorithms/kernels/bin_sums.h"
#include "algorithms/trees/sparse_bins.h"

typedef struct shoal_column_group {
    int64_t first_cell;
    int32_t bins, lanes; /* the most bins of any lane, with the gaps'; and the lanes in use */
    bool has_gaps, has_categories;
    int32_t columns[SHOAL_GROUP_LANES];
} shoal_column_group;

typedef struct shoal_shard {
    shoal_partition rows;
    int64_t columns;
    int64_t group_count, cells;
    const shoal_column_group *groups;

    /* Dense rows are held twice: column by column, and in panels of 32 lanes, each row by row. */
    const uint8_t *by_column, *panels;

    shoal_sparse_bins sparse;     /* all NULL for dense rows */
    const uint32_t *stored_cells; /* where in a histogram each sparse cell counts */
} shoal_shard;

/* Where the bins of a group's lanes start, for dense row 0. */
static inline int64_t shoal_panel_offset(const shoal_shard *shard, int64_t group) {
    const int64_t lane = group * SHOAL_GROUP_LANES, within = lane % SHOAL_PANEL_BYTES;
    return (lane - within) * shard->rows.local + within;
}

/* Collective. Learns a binning, which `model_arena` owns, and applies it to training rows. */
SHOAL_CHECKED shoal_status shoal_learn_shard(shoal_arena *arena, const shoal_table *table,
                                             int64_t bins, shoal_arena *model_arena,
                                             shoal_binning *binning, shoal_shard *shard);

/* Collective. A shard without groups, whose rows can be routed but not learned from. */
SHOAL_CHECKED shoal_status shoal_bin_shard(shoal_arena *arena, const shoal_table *table,
                                           const shoal_binning *binning, shoal_shard *shard);
