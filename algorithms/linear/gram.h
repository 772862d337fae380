/* The Gram matrix X'X of a centred table, each way in one streaming pass. Every function is
 * collective.
 *
 * `precision` is that of the products within a block; blocks are added in float64, with the same
 * bits on any number of ranks. SHOAL_FLOAT32 needs shoal_centred_fits_float32. It is twice as
 * fast, and leaves entry (i, j) wrong by about 1e-7 sqrt(squares[i] squares[j]). */
#pragma once

#include "algorithms/algorithm.h"
#include "algorithms/linear/centred.h"
#include "mpi/grid.h"

/* Local. SHOAL_FLOAT32 where it fits and saves time. */
shoal_type shoal_fastest_precision(const shoal_centred *x);

/* shoal_centre for an algorithm with SHOAL_READS_ONCE, which must then return at once if
 * `fitting->wants_profile`. Otherwise `fitting->table` now has a profile. Unless `precision` is
 * NULL, the pass that makes it also takes X'X, in float64 where float32 is not possible. */
SHOAL_CHECKED shoal_status shoal_centre_while_reading(shoal_arena *arena, shoal_fitting *fitting,
                                                      const shoal_type *precision,
                                                      shoal_centred *x);

/* Gives rank 0 the whole matrix, and the others NULL. If the target is numbers, a further row has
 * X'y, where y is measured from `x->target_mean`, which may be set before centring. */
SHOAL_CHECKED shoal_status shoal_gram(shoal_arena *arena, const shoal_centred *x,
                                      shoal_type precision, double **gram);

/* Spreads it over the ranks, in float64. Its last bits depend on their number. */
SHOAL_CHECKED shoal_status shoal_gram_on_grid(shoal_arena *arena, const shoal_centred *x,
                                              shoal_grid_matrix **gram);
