/* Float64 squared distances from rows to a few rows of the same kind, dense or sparse. All calls
 * are local. */
#pragma once

#include "algorithms/kernels/distances/sparse_products.h"

enum { SHOAL_PROBES = 16 };

typedef struct shoal_probes {
    shoal_rows source; /* float64 */
    int64_t rows[SHOAL_PROBES];
    shoal_points_by_column points; /* the values are kept only for sparse rows */
} shoal_probes;

/* The probes will be rows of `source`. Notes a failure when memory runs out. */
shoal_probes shoal_new_probes(shoal_arena *arena, const shoal_rows *source);

/* Chooses up to SHOAL_PROBES of the source's rows. */
void shoal_set_probes(shoal_probes *probes, const int64_t *rows, int64_t count);

/* From one of the float64 `rows` to each probe. */
void shoal_probe(const shoal_probes *probes, const shoal_rows *rows, int64_t row,
                 double squares[SHOAL_PROBES]);
