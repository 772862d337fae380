/* Until a vast value is fitted, the rest of its column promises less gain than rounding hides, so
 * the search can end before it has seen them. */
#pragma once

#include "mpi/table.h"

/* Collective. Warns of the first column where that may happen. It reads the rows only if some
 * column's magnitudes leave room for it. */
SHOAL_CHECKED shoal_status shoal_caution_on_outliers(shoal_world *world, const shoal_table *table,
                                                     double l2);
