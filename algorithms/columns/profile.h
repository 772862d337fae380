/* One pass over a table for each column's gaps, range, mean and variance. */
#pragma once

#include "mpi/table.h"

/* Collective. Sets `table->profile`. An infinite value is a failure. */
SHOAL_CHECKED shoal_status shoal_profile_table(shoal_arena *arena, shoal_table *table);

/* Collective. Its part for sparse tables. */
SHOAL_CHECKED shoal_status shoal_profile_sparse(shoal_world *world, const shoal_table *table,
                                                shoal_profile *profile);

/* Local. Notes the failure that a cell is infinite. */
void shoal_fail_infinite(shoal_world *world, const shoal_table *table, int64_t local_row,
                         int64_t column);
