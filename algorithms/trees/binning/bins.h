/* Tree models see each cell as one byte, its bin. Bin 0 is a gap.
 *
 * A column of numbers has rising edges, and a value's bin is 1 + the number of edges below it.
 * A column of categories lists, in place of edges, the categories that have bins 1, 2, ... to
 * themselves; any others share the bin after those. Or else it is grouped: it has more entries than
 * a column can have edges, and they are each category's bin. */
#pragma once

#include "mpi/table.h"

enum { SHOAL_GAP_BIN = 0, SHOAL_LAST_BIN = 255, SHOAL_BINS = 256, SHOAL_MOST_EDGES = 254 };

typedef struct shoal_binning {
    int64_t columns;
    const int64_t *ends; /* by column: where its edges end, and the next column's start */
    const double *edges;
} shoal_binning;

/* The numbers that stand for a target: one for each class, or the number itself. */
static inline int64_t shoal_outputs(int64_t classes) {
    return classes ? classes : 1;
}

/* A set of bins has a bit for each. */
static inline bool shoal_has_bin(const uint64_t set[SHOAL_BINS / 64], int64_t bin) {
    return set[bin / 64] >> bin % 64 & 1;
}

static inline void shoal_set_bin(uint64_t set[SHOAL_BINS / 64], int64_t bin, bool is_member) {
    set[bin / 64] = (set[bin / 64] & ~((uint64_t)1 << bin % 64)) | (uint64_t)is_member << bin % 64;
}

/* Where part `index` starts, given where each part ends. */
static inline int64_t shoal_start_of(const int64_t *ends, int64_t index) {
    return index ? ends[index - 1] : 0;
}

static inline int64_t shoal_length_of(const int64_t *ends, int64_t index) {
    return ends[index] - shoal_start_of(ends, index);
}

static inline bool shoal_is_grouped(const shoal_binning *binning, int64_t column) {
    return shoal_length_of(binning->ends, column) > SHOAL_MOST_EDGES;
}

static inline int shoal_last_bin(const shoal_binning *binning, int64_t column) {
    return 1 + (int)shoal_min(shoal_length_of(binning->ends, column), SHOAL_MOST_EDGES);
}

/* Collective. At most `bins` bins for each column of numbers. It reads the table a block at a
 * time, and a sparse one costs only its stored values. */
SHOAL_CHECKED shoal_status shoal_learn_binning(shoal_arena *arena, const shoal_table *table,
                                               int64_t bins, shoal_binning *binning);

/* Local. One value's bin. */
static inline uint8_t shoal_bin_of(const shoal_binning *binning, const shoal_column *columns,
                                   int64_t column, double value) {
    const double *edges = binning->edges + shoal_start_of(binning->ends, column);
    const int64_t count = shoal_length_of(binning->ends, column);
    if (__builtin_isnan(value))
        return SHOAL_GAP_BIN;
    if (shoal_is_grouped(binning, column))
        return (uint8_t)(value >= 0 && value < (double)count ? edges[(int64_t)value]
                                                             : SHOAL_LAST_BIN);
    int64_t below = 0;
    for (int64_t left = count; left > 0; left /= 2)
        below += (left + 1) >> 1 & -(int64_t)(edges[below + ((left - 1) >> 1)] < value);
    if (columns[column].categories.count && below < count && edges[below] != value)
        below = count;
    return (uint8_t)(1 + below);
}

/* Local. A block of the table from row `first`, or several where they are short and at hand. Each
 * call that bins rows reads all the edges. */
shoal_rows shoal_rows_to_bin(const shoal_table *table, int64_t first);

/* Which columns to bin, and where to. One of the strides is 1. */
typedef struct shoal_bin_layout {
    int64_t count;
    const int32_t *columns; /* by place, rising; NULL for all */
    int64_t row_stride, place_stride;
} shoal_bin_layout;

static inline int64_t shoal_column_in(const shoal_bin_layout *layout, int64_t place) {
    return layout->columns ? layout->columns[place] : place;
}

/* Local. Writes each bin to bins[row * row_stride + place * place_stride]. */
void shoal_bin_dense_rows(const shoal_binning *binning, const shoal_column *columns,
                          const shoal_rows *rows, shoal_bin_layout layout, uint8_t *bins);

/* Local. Writes the bins row by row, and tells whether there was a gap. */
bool shoal_bin_rows(const shoal_binning *binning, const shoal_column *columns,
                    const shoal_rows *rows, uint8_t *bins);
