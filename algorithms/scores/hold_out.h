/* Setting rows aside to score a model on. */
#pragma once

#include "mpi/table.h"

/* Collective. Moves a seeded, shuffled share of `table`'s rows to `held`: that share of each class
 * where there are classes, and never a class's last row. */
SHOAL_CHECKED shoal_status shoal_hold_out(shoal_arena *arena, double share, uint64_t seed,
                                          shoal_table *table, shoal_table *held);
