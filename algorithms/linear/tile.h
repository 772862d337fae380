/* Filling the tiles that kernels/linear/products.h multiplies. All calls are local. */
#pragma once

#include "algorithms/kernels/linear/products.h"
#include "mpi/table.h"

/* Notes a failure when memory runs out. */
shoal_tile shoal_tile_new(shoal_arena *arena, int64_t columns, shoal_type type);

/* Takes as many rows as fit from row `first` of `block`, less `centre`. Each is multiplied by the
 * root of its weight, unless the block's `weights` are NULL. A float32 tile takes only dense
 * float32 rows. */
void shoal_tile_fill(shoal_tile *tile, const shoal_rows *block, int64_t first, const double *centre,
                     const double *weights);

/* Copies `count` values of the tile's type, from number `first` of `from`, as float64. */
void shoal_tile_widen(const shoal_tile *tile, const void *from, int64_t first, int64_t count,
                      double *to);
