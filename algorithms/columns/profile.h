/* One pass over a table for each column's gaps, range, mean and variance. */
#pragma once

#include "mpi/table.h"

/* Collective. Sets `table->profile`. An infinite value is a failure. */
SHOAL_CHECKED shoal_status shoal_profile_table(shoal_arena *arena, shoal_table *table);

/* Collective. The same, but rows that weigh 0 are passed over, so that they move no range, mean or
 * variance. The table must be known to be finite, and the counts of gaps mean nothing. */
SHOAL_CHECKED shoal_status shoal_profile_rows_with_weight(shoal_arena *arena, shoal_table *table);

/* Collective. Their part for sparse tables, which passes over rows that weigh 0. */
SHOAL_CHECKED shoal_status shoal_profile_sparse(shoal_world *world, const shoal_table *table,
                                                shoal_profile *profile);

/* The part for dense tables, in steps, for a pass that has other work to do on each block. */
typedef struct shoal_profiler shoal_profiler;

/* Local; agree before using the result. Means are given less `origin`, unless that is NULL, and so
 * keep digits that a large offset would round away. */
shoal_profiler *shoal_profiler_new(shoal_arena *arena, const shoal_table *table,
                                   const double *origin);

/* Local. Call it for each block, in order. */
void shoal_profile_block(shoal_profiler *self, int64_t first, const shoal_rows *rows);

/* Collective. */
void shoal_finish_profile(shoal_profiler *self, shoal_profile *profile);

/* Local. Notes the failure that a cell is infinite. */
void shoal_fail_infinite(shoal_world *world, const shoal_table *table, int64_t local_row,
                         int64_t column);
