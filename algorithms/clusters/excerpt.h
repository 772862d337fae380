/* Float64 copies of a few of a table's rows, dense or sparse as the table is. */
#pragma once

#include "mpi/table.h"

/* Collective. Copies this rank's `count` rows, whose global numbers do not fall. */
SHOAL_CHECKED shoal_status shoal_excerpt_rows(shoal_arena *arena, const shoal_table *table,
                                              const int64_t *rows, int64_t count,
                                              shoal_rows *excerpt);

/* Collective. Gives every rank the excerpts of all, in order. */
SHOAL_CHECKED shoal_status shoal_unite_excerpts(shoal_arena *arena, const shoal_rows *own,
                                                shoal_rows *all);
