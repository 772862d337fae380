#include "algorithms/trees/bins.h"

#include "algorithms/kernels/binning.h"

#include <string.h>

enum { TILE_ROWS = SHOAL_BINNED_AT_ONCE };

void shoal_read_column(const shoal_rows *rows, int64_t column, double *values) {
    const shoal_rows view = *rows;
    for (int64_t row = 0; row < view.count; row++)
        values[row] = view.starts ? shoal_cell_at(&view, row, column)
                                  : shoal_value_at(&view, row * view.columns + column);
}

/* A category that is not listed takes the bin after those that are. */
static void pool_rare_categories(const double *listed, int64_t count, const shoal_rows *rows,
                                 int64_t column, uint8_t *bins, int64_t stride) {
    for (int64_t row = 0; row < rows->count; row++) {
        const uint8_t bin = bins[row * stride];
        if (bin != SHOAL_GAP_BIN && bin <= count &&
            listed[bin - 1] != shoal_value_at(rows, row * rows->columns + column))
            bins[row * stride] = (uint8_t)(1 + count);
    }
}

void shoal_bin_column(const shoal_binning *binning, const shoal_column *columns, int64_t column,
                      shoal_rows tile, uint8_t *bins, int64_t stride) {
    const bool has_categories = columns[column].categories.count > 0;
    const double *edges = binning->edges + shoal_start_of(binning->ends, column);
    const int64_t count = shoal_length_of(binning->ends, column);
    double values[TILE_ROWS];
    if (tile.starts) {
        shoal_read_column(&tile, column, values);
        tile = (shoal_rows){
            .count = tile.count, .columns = 1, .type = SHOAL_FLOAT64, .values = values};
        column = 0;
    }
    SHOAL_KERNELS(binning)->find_bins(edges, count, &tile, column, bins, stride);
    if (has_categories)
        pool_rare_categories(edges, count, &tile, column, bins, stride);
}

bool shoal_bin_rows(const shoal_binning *binning, const shoal_column *columns,
                    const shoal_rows *rows, uint8_t *bins) {
    const int64_t width = binning->columns;
    bool has_gaps = false;
    for (int64_t first = 0; first < rows->count; first += TILE_ROWS) {
        const shoal_rows tile =
            shoal_rows_slice(rows, first, shoal_min(TILE_ROWS, rows->count - first));
        for (int64_t column = 0; column < width; column++)
            shoal_bin_column(binning, columns, column, tile, bins + first * width + column, width);
        has_gaps =
            has_gaps || memchr(bins + first * width, SHOAL_GAP_BIN, (size_t)(tile.count * width));
    }
    return has_gaps;
}
