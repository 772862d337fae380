/* A table seen from its mean: row i of X is sqrt(weight i) (row i - mean). X is never stored. */
#pragma once

#include "mpi/table.h"

typedef struct shoal_centred {
    const shoal_table *table;
    double weight;   /* of all rows */
    double *mean;    /* by column, weighted */
    double *squares; /* by column: the diagonal of X'X */
} shoal_centred;

/* Collective. Reads the rows only if they have weights. Fails if X'X would overflow. */
SHOAL_CHECKED shoal_status shoal_centre(shoal_arena *arena, const shoal_table *table,
                                        shoal_centred *x);

/* Local. The trace of X'X. */
double shoal_centred_trace(const shoal_centred *x);

/* Local. Writes the rows of X for `rows`, which start at local row `first`. */
void shoal_centred_copy(const shoal_centred *x, const shoal_rows *rows, int64_t first, double *out);

/* Local. Whether the float32 kernels take the table, and its products stay in their range. */
bool shoal_centred_fits_float32(const shoal_centred *x);

/* Local. The mean as those kernels take it; NULL if `precision` is not SHOAL_FLOAT32, or with a
 * noted failure. */
float *shoal_centred_float32_mean(shoal_arena *arena, const shoal_centred *x, shoal_type precision);
