/* A small table whole on every rank, so that any group of ranks can work on it alone. */
#pragma once

#include "mpi/table.h"

/* Collective. All rows of a table that is held whole. It has no kept columns. */
SHOAL_CHECKED shoal_status shoal_table_gather(shoal_arena *arena, const shoal_table *table,
                                              shoal_table *all);

/* Local. This rank's rows of such a table, as one of the group's. Nothing is copied. */
shoal_table shoal_table_share(const shoal_world *group, const shoal_table *all);
