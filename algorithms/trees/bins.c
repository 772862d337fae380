#include "algorithms/trees/bins.h"

#include "algorithms/kernels/binning.h"

#include <string.h>

/* A category that is not listed takes the bin after those that are. */
static void pool_rare_categories(const shoal_binning *binning, const shoal_rows *rows,
                                 int64_t column, uint8_t *bins) {
    const double *listed = binning->edges + shoal_start_of(binning->ends, column);
    const int64_t count = shoal_length_of(binning->ends, column);
    for (int64_t cell = column; cell < rows->count * rows->columns; cell += rows->columns)
        if (bins[cell] != SHOAL_GAP_BIN && bins[cell] <= count &&
            listed[bins[cell] - 1] != shoal_value_at(rows, cell))
            bins[cell] = (uint8_t)(1 + count);
}

static void bin_dense_rows(const shoal_binning *binning, const shoal_column *columns,
                           const shoal_rows *rows, uint8_t *bins) {
    SHOAL_KERNELS(binning)->find_bins(binning, columns, rows, bins);
    for (int64_t column = 0; column < binning->columns; column++)
        if (columns[column].categories.count > shoal_length_of(binning->ends, column))
            pool_rare_categories(binning, rows, column, bins);
}

static void bin_sparse_rows(const shoal_binning *binning, const shoal_column *columns,
                            const shoal_rows *rows, uint8_t *bins) {
    const int64_t width = binning->columns;
    for (int64_t column = 0; rows->count && column < width; column++)
        bins[column] = shoal_bin_of(binning, columns, column, 0);
    for (int64_t row = 1; row < rows->count; row++)
        memcpy(bins + row * width, bins, (size_t)width);
    for (int64_t row = 0; row < rows->count; row++)
        for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++)
            bins[row * width + rows->indices[at]] =
                shoal_bin_of(binning, columns, rows->indices[at], shoal_value_at(rows, at));
}

bool shoal_bin_rows(const shoal_binning *binning, const shoal_column *columns,
                    const shoal_rows *rows, uint8_t *bins) {
    (rows->starts ? bin_sparse_rows : bin_dense_rows)(binning, columns, rows, bins);
    return memchr(bins, SHOAL_GAP_BIN, (size_t)(rows->count * binning->columns));
}
