/* A column may have more categories than there are bins. If those without a bin of their own say
 * something about the target, all share out the bins by their mean target instead. */
#pragma once

#include "algorithms/trees/binning/bins.h"

/* Collective. Replaces the binning, which `arena` owns, by one where such columns are grouped. */
SHOAL_CHECKED shoal_status shoal_group_categories(shoal_arena *arena, const shoal_table *table,
                                                  shoal_binning *binning);
