/* A table, or part of one, whole on every rank or node. */
#pragma once

#include "mpi/table.h"

/* Collective. Sets the labels, numbers and weights of `all` to those of all rows. */
SHOAL_CHECKED shoal_status shoal_table_gather_targets(shoal_arena *arena, const shoal_table *table,
                                                      shoal_table *all);

/* Collective. All ranks' sparse rows in float64, once per node. `own` are those of `share`. */
SHOAL_CHECKED shoal_status shoal_share_sparse_rows(shoal_arena *arena, const shoal_rows *own,
                                                   const shoal_partition *share, shoal_rows *all);

/* Collective. All rows of a table, once per node. Sparse ones become float64. */
SHOAL_CHECKED shoal_status shoal_share_rows(shoal_arena *arena, const shoal_table *table,
                                            shoal_rows *all);

/* Collective. All rows of a small table that is held whole, so that any group of ranks can work on
 * it alone. It has no kept columns. */
SHOAL_CHECKED shoal_status shoal_table_gather(shoal_arena *arena, const shoal_table *table,
                                              shoal_table *all);

/* Local. This rank's rows of such a table, as one of the group's. Nothing is copied. */
shoal_table shoal_table_share(const shoal_world *group, const shoal_table *all);
