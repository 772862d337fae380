/* Where each column's cells lie in a histogram.
 *
 * Columns that can be split are sorted by kind and by their number of bins, and then taken eight at
 * a time as the lanes of a group. A histogram has, for each group and bin, one cell for each lane.
 */
#pragma once

#include "algorithms/kernels/trees/cell_packing.h"
#include "algorithms/trees/binning/bins.h"
#include "algorithms/trees/sharded/bundles.h"

typedef struct shoal_column_group {
    int64_t first_cell;
    int32_t bins;           /* the most of any lane, with the gaps' */
    int32_t lanes, bundles; /* lanes that have a column, and those after them that have a bundle */
    bool has_gaps, has_categories;
    int32_t columns[SHOAL_GROUP_LANES];
} shoal_column_group;

typedef struct shoal_grouping {
    int64_t cells;
    int64_t group_count, summed_groups; /* the columns of any later groups are in bundles */
    const shoal_column_group *groups;
    int64_t bundle_count;
    const shoal_bundle *bundles; /* in the order of their lanes */
} shoal_grouping;

/* Collective. */
SHOAL_CHECKED shoal_status shoal_group_columns(shoal_arena *arena, const shoal_table *table,
                                               const shoal_binning *binning,
                                               shoal_grouping *grouping);
