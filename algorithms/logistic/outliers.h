/* Values so vast that they dwarf the rest of their column, and hide its gain from the solver. */
#pragma once

#include "mpi/table.h"

/* Collective. Warns of any that are beyond what the solver can get past with care. */
SHOAL_CHECKED shoal_status shoal_look_for_outliers(shoal_world *world, const shoal_table *table,
                                                   double l2, bool *has_outliers);
