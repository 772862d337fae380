/* One rank's rows as bins, laid out for histograms and for dividing a node's rows.
 *
 * Columns that can be split are sorted by kind and by their number of bins, and then taken eight at
 * a time as the lanes of a group. A histogram has, for each group and bin, one cell for each lane.
 */
#pragma once

#include "algorithms/trees/bins.h"

enum { SHOAL_GROUP_LANES = 8, SHOAL_PANEL_GROUPS = 4, SHOAL_PANEL_BYTES = 32 };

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

    /* Sparse rows have a bin for each stored value, and one for each column's zeros. */
    const int64_t *starts; /* NULL for dense rows */
    const int32_t *indices;
    const uint8_t *stored_bins, *zero_bins;
    const uint32_t *stored_cells; /* where in a histogram each stored value counts */
} shoal_shard;

/* Collective. Learns a binning, which `model_arena` owns, and applies it to training rows. */
SHOAL_CHECKED shoal_status shoal_learn_shard(shoal_arena *arena, const shoal_table *table,
                                             int64_t bins, shoal_arena *model_arena,
                                             shoal_binning *binning, shoal_shard *shard);

/* Collective. A shard without groups, whose rows can be routed but not learned from. */
SHOAL_CHECKED shoal_status shoal_bin_shard(shoal_arena *arena, const shoal_table *table,
                                           const shoal_binning *binning, shoal_shard *shard);
