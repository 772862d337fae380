/* Products of tall tables with themselves and with a few directions. BLAS spends as long packing
 * these shapes as multiplying them. Here rows are centred into a tile that stays in the cache, and
 * the next tile is fetched from memory while this one is multiplied. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/table.h"

enum { SHOAL_TILE_ROWS = 128 };

/* Dense float32 rows and what is subtracted from each. Call the difference X. */
typedef struct shoal_centred_rows {
    shoal_rows rows;
    const float *centre;
    float *tile; /* SHOAL_TILE_ROWS x shoal_tile_stride(columns), zeroed before its first use */
} shoal_centred_rows;

/* Whole panels of any kernel, and an odd number of cache lines so that rows do not evict each
 * other. */
static inline int64_t shoal_tile_stride(int64_t columns) {
    return shoal_round_up(columns, 32) + 16;
}

typedef struct shoal_products_kernels {
    int64_t panel; /* directions come in multiples of this */

    /* Adds X'X to the upper triangle of `gram`, whose side is the tile's stride. It also writes
     * just below the diagonal. */
    void (*add_gram)(const shoal_centred_rows *x, float *gram);

    /* Adds X'X directions to `images`. Both are the tile's stride x panel. */
    void (*add_images)(const shoal_centred_rows *x, const float *directions, float *images);

    /* out = rows x directions, which are count x columns and columns x panel. A row's result has
     * the same bits wherever the row stands. */
    void (*project)(const double *rows, int64_t count, int64_t columns, const double *directions,
                    double *out);
} shoal_products_kernels;

SHOAL_DECLARE_KERNELS(products);
