#include "algorithms/linear/tile.h"

#include "algorithms/kernels/columns/rows.h"

#include <math.h>

shoal_tile shoal_tile_new(shoal_arena *arena, int64_t columns, shoal_type type) {
    const int64_t stride = shoal_tile_stride(columns, type);
    return (shoal_tile){
        .type = type,
        .columns = columns,
        .stride = stride,
        .values = shoal_allocate(arena, SHOAL_TILE_ROWS * stride, shoal_type_bytes(type))};
}

static void scale_row(const shoal_tile *tile, int64_t row, double factor) {
    const int64_t first = row * tile->stride;
    if (tile->type == SHOAL_FLOAT32)
        for (int64_t at = first; at < first + tile->columns; at++)
            ((float *)tile->values)[at] *= (float)factor;
    else
        for (int64_t at = first; at < first + tile->columns; at++)
            ((double *)tile->values)[at] *= factor;
}

void shoal_tile_fill(shoal_tile *tile, const shoal_rows *block, int64_t first, const double *centre,
                     const double *weights) {
    tile->count = shoal_min(SHOAL_TILE_ROWS, block->count - first);
    const shoal_rows rows = shoal_rows_slice(block, first, tile->count);
    if (tile->type == SHOAL_FLOAT32)
        SHOAL_KERNELS(products)->fill(tile, rows.values, centre);
    else
        SHOAL_KERNELS(rows)->widen(&rows, centre, tile->values, tile->stride);
    for (int64_t row = 0; weights && row < tile->count; row++)
        scale_row(tile, row, sqrt(weights[first + row]));
    tile->upcoming_row_bytes =
        rows.starts ? 0 : rows.columns * (int64_t)shoal_type_bytes(rows.type);
    tile->upcoming = (const char *)rows.values + rows.count * tile->upcoming_row_bytes;
}

void shoal_tile_widen(const shoal_tile *tile, const void *from, int64_t first, int64_t count,
                      double *to) {
    const shoal_rows row = {.count = 1,
                            .columns = count,
                            .type = tile->type,
                            .values =
                                (const char *)from + (size_t)first * shoal_type_bytes(tile->type)};
    SHOAL_KERNELS(rows)->widen(&row, NULL, to, count);
}
