/* The Gram matrix X'X of a centred table, each way in one streaming pass. Every function is
 * collective.
 *
 * `precision` is that of the products within a block; blocks are added in float64, with the same
 * bits on any number of ranks. SHOAL_FLOAT32 needs shoal_centred_fits_float32. It is twice as
 * fast, and leaves entry (i, j) wrong by about 1e-7 sqrt(squares[i] squares[j]). */
#pragma once

#include "algorithms/linear/centred.h"
#include "mpi/grid.h"

/* Gives rank 0 the whole matrix, and the others NULL. */
SHOAL_CHECKED shoal_status shoal_gram(shoal_arena *arena, const shoal_centred *x,
                                      shoal_type precision, double **gram);

/* Spreads it over the ranks, in float64. Its last bits depend on their number. */
SHOAL_CHECKED shoal_status shoal_gram_on_grid(shoal_arena *arena, const shoal_centred *x,
                                              shoal_grid_matrix **gram);
