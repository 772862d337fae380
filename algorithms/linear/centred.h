/* A table seen from its mean: row i of X is sqrt(weight i) (row i - mean). X is never stored. */
#pragma once

#include "algorithms/linear/tile.h"

typedef struct shoal_centred {
    const shoal_table *table;
    double weight;      /* of all rows */
    double *mean;       /* by column, weighted */
    double *squares;    /* by column: the diagonal of X'X */
    double target_mean; /* the caller's, which centring keeps */

    /* X'X, if shoal_centre_while_reading took it: shoal_gram then has no need to read. */
    const double *triangle; /* the upper one, row by row */
    shoal_type triangle_precision;
} shoal_centred;

/* Collective. Reads the rows only if they have weights. Fails if X'X would overflow. */
SHOAL_CHECKED shoal_status shoal_centre(shoal_arena *arena, const shoal_table *table,
                                        shoal_centred *x);

/* Local. The trace of X'X. */
double shoal_centred_trace(const shoal_centred *x);

/* Local. Fills a tile of X from `row` of the block that starts at local row `first`. */
void shoal_centred_fill(const shoal_centred *x, const shoal_rows *block, int64_t first, int64_t row,
                        shoal_tile *tile);

/* Local. Writes all of that block's rows of X, with no gaps, by way of a float64 tile. */
void shoal_centred_copy(const shoal_centred *x, const shoal_rows *block, int64_t first,
                        shoal_tile *tile, double *out);

/* Local. Whether a float32 tile takes the rows, and their products stay within its range. */
bool shoal_centred_fits_float32(const shoal_centred *x);
