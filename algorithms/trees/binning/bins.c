#include "algorithms/trees/binning/bins.h"

#include "algorithms/kernels/trees/binning.h"

#include <string.h>

enum { LEAST_BINNED_ROWS = 256 };

shoal_rows shoal_rows_to_bin(const shoal_table *table, int64_t first) {
    if (!table->source.whole.values || table->rows.block >= LEAST_BINNED_ROWS)
        return shoal_table_block(table, first);
    return shoal_rows_slice(&table->source.whole, first,
                            shoal_min(LEAST_BINNED_ROWS, table->rows.local - first));
}

/* A category that is not listed takes the bin after those that are. */
static void pool_rare_categories(const shoal_binning *binning, const shoal_rows *rows,
                                 int64_t column, uint8_t *bin, int64_t stride) {
    const double *listed = binning->edges + shoal_start_of(binning->ends, column);
    const int64_t count = shoal_length_of(binning->ends, column);
    for (int64_t row = 0; row < rows->count; row++, bin += stride)
        if (*bin != SHOAL_GAP_BIN && *bin <= count &&
            listed[*bin - 1] != shoal_value_at(rows, row * rows->columns + column))
            *bin = (uint8_t)(1 + count);
}

void shoal_bin_dense_rows(const shoal_binning *binning, const shoal_column *columns,
                          const shoal_rows *rows, shoal_bin_layout layout, uint8_t *bins) {
    SHOAL_KERNELS(binning)->find_bins(binning, columns, rows, layout, bins);
    for (int64_t place = 0; place < layout.count; place++) {
        const int64_t column = shoal_column_in(&layout, place);
        if (shoal_is_grouped(binning, column))
            for (int64_t row = 0; row < rows->count; row++)
                bins[row * layout.row_stride + place * layout.place_stride] = shoal_bin_of(
                    binning, columns, column, shoal_value_at(rows, row * rows->columns + column));
        else if (columns[column].categories.count > shoal_length_of(binning->ends, column))
            pool_rare_categories(binning, rows, column, bins + place * layout.place_stride,
                                 layout.row_stride);
    }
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
    const shoal_bin_layout all = {binning->columns, NULL, binning->columns, 1};
    if (rows->starts)
        bin_sparse_rows(binning, columns, rows, bins);
    else
        shoal_bin_dense_rows(binning, columns, rows, all, bins);
    return memchr(bins, SHOAL_GAP_BIN, (size_t)(rows->count * binning->columns));
}
