/* One rank's rows as bins, laid out for histograms and for dividing a node's rows. */
#pragma once

#include "algorithms/kernels/trees/bin_sums.h"
#include "algorithms/trees/binning/sparse_bins.h"
#include "algorithms/trees/sharded/groups.h"

/* Sparse bins again, column by column. */
typedef struct shoal_sparse_columns {
    const int64_t *ends;
    const uint32_t *rows;
    const uint8_t *bins;
    uint8_t *spread; /* room to spread out one column; zeros between calls */
} shoal_sparse_columns;

typedef struct shoal_shard {
    shoal_partition rows;
    int64_t columns;
    shoal_grouping grouping;

    /* Dense rows are held twice: column by column, and in panels of 32 lanes, each row by row. */
    const uint8_t *by_column, *panels;

    shoal_sparse_bins sparse; /* all NULL for dense rows */
    shoal_sparse_columns sparse_columns;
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

/* Collective. The same for a binning that is given. */
SHOAL_CHECKED shoal_status shoal_group_shard(shoal_arena *arena, const shoal_table *table,
                                             const shoal_binning *binning, shoal_shard *shard);

/* Collective. A shard without groups, whose rows can be routed but not learned from. */
SHOAL_CHECKED shoal_status shoal_bin_shard(shoal_arena *arena, const shoal_table *table,
                                           const shoal_binning *binning, shoal_shard *shard);
