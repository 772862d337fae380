#include "algorithms/logistic/outliers.h"

#include "mpi/messages.h"

#include <math.h>

/* Shares of a column's largest magnitude: what needs care, and what even that may not resolve. */
static const double DWARFED = 1e-10, LOST = 1e-13;
static const double LEAST_L2 = 1e-6; /* so that ordinary tables are spared the pass */

static double largest_of(const shoal_table *table, int64_t column) {
    return fmax(table->profile[column].greatest, -table->profile[column].least);
}

/* The largest must stand far out, and the dwarfed must be able to outweigh the penalty. */
static bool is_suspect(const shoal_table *table, int64_t column, double l2, double share) {
    const double largest = largest_of(table, column);
    return largest > 2 * fabs(table->profile[column].mean) &&
           largest * share > sqrt(fmax(l2, LEAST_L2) / (double)table->rows.global);
}

/* Adds 1 for each dwarfed value, and -1 for each other that is not 0. */
static void vote(const shoal_table *table, const shoal_rows *rows, double share, int64_t *votes) {
    for (int64_t row = 0; row < rows->count; row++) {
        const int64_t first = shoal_row_start(rows, row), end = shoal_row_start(rows, row + 1);
        for (int64_t at = first; at < end; at++) {
            const int64_t column = rows->starts ? rows->indices[at] : at - first;
            const double size = fabs(shoal_value_at(rows, at));
            const shoal_profile *profile = &table->profile[column];
            const bool is_dwarfed =
                size < share * profile->greatest || size < -share * profile->least;
            votes[column] += size == 0 ? 0 : is_dwarfed ? 1 : -1;
        }
    }
}

/* The first column whose values are mostly below that share of its largest, or -1. */
static shoal_status find_dwarfed(shoal_world *world, const shoal_table *table, double l2,
                                 double share, int64_t *found) {
    *found = -1;
    bool has_suspect = false;
    for (int64_t column = 0; column < table->columns; column++)
        has_suspect |= is_suspect(table, column, l2, share);
    if (!has_suspect)
        return SHOAL_OK;
    SHOAL_SCRATCH(scratch, world);
    int64_t *votes = SHOAL_NEW(scratch, int64_t, table->columns);
    TRY(shoal_agree(world));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        vote(table, &rows, share, votes);
    }
    SHOAL_ALLREDUCE(world, votes, table->columns, SHOAL_ADD);
    for (int64_t column = 0; column < table->columns && *found < 0; column++)
        if (votes[column] > 0 && is_suspect(table, column, l2, share))
            *found = column;
    return shoal_agree(world);
}

shoal_status shoal_look_for_outliers(shoal_world *world, const shoal_table *table, double l2,
                                     bool *has_outliers) {
    int64_t column;
    TRY(find_dwarfed(world, table, l2, DWARFED, &column));
    *has_outliers = column >= 0;
    if (*has_outliers && !table->is_sparse) /* the integer sums of sparse rows have fewer digits */
        TRY(find_dwarfed(world, table, l2, LOST, &column));
    char spare[SHOAL_NUMBER_BYTES];
    if (column >= 0)
        shoal_warn(world,
                   "a value of size %.3g dwarfs most of column '%s', so logistic may stop "
                   "short of its optimum; correct it, or give --scale log1p",
                   largest_of(table, column), shoal_column_name(table->column, column, spare));
    return SHOAL_OK;
}
