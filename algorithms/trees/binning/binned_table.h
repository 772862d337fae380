/* A training table as bins, with its targets. It is whole, and held once per node; or it is
 * sharded, and a rank has only its own rows, numbered from 0. */
#pragma once

#include "algorithms/trees/binning/sparse_bins.h"

enum { SHOAL_EXACT_BINS = -1 }; /* the word "exact" */

typedef struct shoal_binned_column {
    bool has_gaps, has_categories;
} shoal_binned_column;

typedef struct shoal_shards {
    shoal_world *world;
    int64_t usable;        /* on all ranks */
    const int64_t *ends;   /* by class: where this rank's rows end in its `order` */
    const int64_t *places; /* by class: where they would start in the whole table's */
} shoal_shards;

typedef struct shoal_binned_table {
    const shoal_shards *shards; /* NULL if the table is whole */
    int64_t first_row;          /* the global number of row 0 */
    int64_t rows, columns;
    int64_t classes; /* 0 for a target of numbers */
    const shoal_binned_column *column;
    const uint8_t *last_bins; /* by column */
    bool has_gaps;
    const uint8_t *bins; /* row by row; or NULL, where most cells are 0, and then */
    shoal_sparse_bins sparse;
    const double *values; /* row by row, beside `bins`, if thresholds are exact; or NULL */
    const int32_t *labels;
    const double *numbers;
    double per_unit;       /* scales differences of numbers, so that their squares stay in range */
    const double *weights; /* NULL when rows count alike */
    int64_t usable;        /* rows whose weight is not 0 */
    const uint32_t *order; /* those rows, class by class */
} shoal_binned_table;

/* Local. The table's columns and classes, without rows. Notes a failure when memory runs out. */
shoal_binned_table shoal_binned_shape(shoal_arena *arena, const shoal_table *table,
                                      const shoal_binning *binning);

/* Local. The global number of the row at a place in the whole table's `order`, or -1 if another
 * rank has it. */
int64_t shoal_row_in_order(const shoal_binned_table *table, int64_t place);

static inline int64_t shoal_all_usable(const shoal_binned_table *table) {
    return table->shards ? table->shards->usable : table->usable;
}

/* Collective. Learns a binning, which `model_arena` owns, and applies it. With SHOAL_EXACT_BINS it
 * keeps the values too, unless each already has a bin to itself. Otherwise the table is sharded if
 * a node lacks the memory for it and for a grower on each rank. */
SHOAL_CHECKED shoal_status shoal_bin_table(shoal_arena *arena, const shoal_table *table,
                                           int64_t bins, shoal_arena *model_arena,
                                           shoal_binning *binning, shoal_binned_table *binned);
