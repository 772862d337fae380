/* The bootstrap. A tree takes each row a Poisson(1) number of times, which any rank can work out
 * for any rows. One usable row is always taken, so that no tree is left without. */
#pragma once

#include "algorithms/trees/binning/binned_table.h"
#include "mpi/random.h"

enum { SHOAL_FOR_BAGS = SHOAL_FOR_ALGORITHM + 1, SHOAL_FOR_SURE_ROWS, SHOAL_FOR_FEATURES };

/* Local. How often a tree takes each of `count` rows from `first`, which starts a block. */
void shoal_draw_bag(const shoal_binned_table *table, uint64_t seed, int64_t tree, int64_t first,
                    int64_t count, uint8_t *draws);
