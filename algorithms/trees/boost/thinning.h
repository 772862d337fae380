/* A wide table of weighted words has nearly as many bins as values, and every node would scan them
 * all. This merges neighbouring bins until each has some rows, which moves a threshold by no more
 * than that many. Zeros keep a bin of their own, unless the column is too rare to split at all. */
#pragma once

#include "algorithms/trees/binning/bins.h"

/* Collective. Changes only a sparse table's binning, and only if it has very many edges. Both the
 * old one and the new belong to `arena`. */
SHOAL_CHECKED shoal_status shoal_thin_binning(shoal_arena *arena, const shoal_table *table,
                                              int64_t least_rows, shoal_binning *binning);
