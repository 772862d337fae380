#include "algorithms/trees/bins.h"

#include "algorithms/kernels/binning.h"

#include <math.h>

enum { TILE_ROWS = 256 };

static double sparse_cell(const shoal_rows *rows, int64_t row, int64_t column) {
    int64_t low = rows->starts[row], high = rows->starts[row + 1];
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (rows->indices[middle] == column)
            return shoal_value_at(rows, middle);
        if (rows->indices[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

void shoal_read_column(const shoal_rows *rows, int64_t column, double *values) {
    const shoal_rows view = *rows;
    for (int64_t row = 0; row < view.count; row++)
        values[row] = view.starts ? sparse_cell(&view, row, column)
                                  : shoal_value_at(&view, row * view.columns + column);
}

static bool bin_column(const double *edges, int64_t edge_count, bool has_categories,
                       const double values[TILE_ROWS], int64_t count, uint8_t *bins,
                       int64_t stride) {
    uint8_t below[TILE_ROWS];
    SHOAL_KERNELS(binning)->count_edges_below(edges, edge_count, values, count, below);
    bool has_gaps = false;
    for (int64_t row = 0; row < count; row++) {
        int64_t place = below[row];
        if (has_categories && place < edge_count && edges[place] != values[row])
            place = edge_count;
        const bool is_gap = isnan(values[row]);
        bins[row * stride] = is_gap ? SHOAL_GAP_BIN : (uint8_t)(1 + place);
        has_gaps |= is_gap;
    }
    return has_gaps;
}

bool shoal_bin_rows(const shoal_binning *binning, const shoal_column *columns,
                    const shoal_rows *rows, uint8_t *bins) {
    const int64_t width = binning->columns;
    double values[TILE_ROWS] = {0};
    bool has_gaps = false;
    for (int64_t first = 0; first < rows->count; first += TILE_ROWS) {
        const shoal_rows tile =
            shoal_rows_slice(rows, first, shoal_min(TILE_ROWS, rows->count - first));
        for (int64_t column = 0; column < width; column++) {
            shoal_read_column(&tile, column, values);
            has_gaps |= bin_column(binning->edges + shoal_start_of(binning->ends, column),
                                   shoal_length_of(binning->ends, column),
                                   columns[column].categories.count > 0, values, tile.count,
                                   bins + first * width + column, width);
        }
    }
    return has_gaps;
}
