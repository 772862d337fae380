#include "algorithms/linear/centred.h"

#include "mpi/block_sum.h"

#include <math.h>

/* Each is a vector by column, of sums over stored values. All the rows' weight follows them. */
enum { WEIGHTS, OFFSETS, SQUARES, MOMENTS };

static inline void add_offset(double weight, double offset, int64_t columns, double *sums) {
    sums[WEIGHTS * columns] += weight;
    sums[OFFSETS * columns] += weight * offset;
    sums[SQUARES * columns] += weight * offset * offset;
}

static void add_moments(const shoal_centred *x, int64_t first, double *restrict sums) {
    const shoal_rows rows = shoal_table_block(x->table, first);
    const int64_t columns = rows.columns;
    for (int64_t row = 0; row < rows.count; row++) {
        const double weight = x->table->weights[first + row];
        const int64_t start = shoal_row_start(&rows, row);
        if (rows.starts)
            for (int64_t at = start; at < rows.starts[row + 1]; at++)
                add_offset(weight, shoal_value_at(&rows, at) - x->mean[rows.indices[at]], columns,
                           sums + rows.indices[at]);
        else
            for (int64_t column = 0; column < columns; column++)
                add_offset(weight, shoal_value_at(&rows, start + column) - x->mean[column], columns,
                           sums + column);
        sums[MOMENTS * columns] += weight;
    }
}

/* Moves the mean to the weighted one. Gives whether it moved so far that the squares lost digits.
 */
static bool weigh(shoal_centred *x, shoal_block_sum *sum) {
    const shoal_table *table = x->table;
    const int64_t columns = table->columns;
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block)
        add_moments(x, first, shoal_block_sum_next(sum));
    const double *sums = shoal_block_sum_total(sum);
    x->weight = sums[MOMENTS * columns];
    bool moved_far = false;
    for (int64_t column = 0; x->weight > 0 && column < columns; column++) {
        const double mean = x->mean[column];
        const double zeros = x->weight - sums[WEIGHTS * columns + column];
        const double shift = (sums[OFFSETS * columns + column] - zeros * mean) / x->weight;
        const double squares = sums[SQUARES * columns + column] + zeros * mean * mean;
        x->mean[column] += shift;
        x->squares[column] = fmax(squares - x->weight * shift * shift, 0);
        moved_far |= x->weight * shift * shift > x->squares[column];
    }
    return moved_far;
}

static void check_range(shoal_world *world, const shoal_centred *x) {
    if (!(x->weight > 0))
        shoal_fail(world, "every row has a weight of 0");
    for (int64_t column = 0; column < x->table->columns; column++) {
        const shoal_profile *profile = &x->table->profile[column];
        const double range = profile->greatest - profile->least;
        char spare[SHOAL_NUMBER_BYTES];
        if (!isfinite(range * range * x->weight * (double)x->table->columns))
            shoal_fail(world, "the values of column %s are too large to square; rescale them",
                       shoal_column_name(x->table->column, column, spare));
    }
}

shoal_status shoal_centre(shoal_arena *arena, const shoal_table *table, shoal_centred *x) {
    SHOAL_SCRATCH(scratch, arena->world);
    *x = (shoal_centred){.table = table,
                         .target_mean = x->target_mean,
                         .weight = (double)table->rows.global,
                         .mean = SHOAL_NEW(arena, double, table->columns),
                         .squares = SHOAL_NEW(arena, double, table->columns)};
    const int64_t length = table->weights ? MOMENTS * table->columns + 1 : 0;
    shoal_block_sum *sum = shoal_block_sum_new(scratch, &table->rows, length, NULL);
    TRY(shoal_agree(arena->world));
    for (int64_t column = 0; column < table->columns; column++) {
        x->mean[column] = table->profile[column].mean;
        x->squares[column] = table->profile[column].variance * x->weight;
    }
    if (table->weights && weigh(x, sum))
        weigh(x, sum);
    check_range(arena->world, x);
    return shoal_agree(arena->world);
}

double shoal_centred_trace(const shoal_centred *x) {
    double trace = 0;
    for (int64_t column = 0; column < x->table->columns; column++)
        trace += x->squares[column];
    return trace;
}

void shoal_centred_fill(const shoal_centred *x, const shoal_rows *block, int64_t first, int64_t row,
                        shoal_tile *tile) {
    const double *weights = x->table->weights;
    shoal_tile_fill(tile, block, row, x->mean, weights ? weights + first : NULL);
}

void shoal_centred_copy(const shoal_centred *x, const shoal_rows *block, int64_t first,
                        shoal_tile *tile, double *out) {
    for (int64_t row = 0; row < block->count; row += SHOAL_TILE_ROWS) {
        shoal_centred_fill(x, block, first, row, tile);
        for (int64_t i = 0; i < tile->count; i++, out += tile->columns)
            shoal_tile_widen(tile, tile->values, i * tile->stride, tile->columns, out);
    }
}

bool shoal_centred_fits_float32(const shoal_centred *x) {
    const shoal_table *table = x->table;
    bool fits =
        table->type == SHOAL_FLOAT32 && !table->is_sparse && x->weight > 1e-10 && x->weight < 1e30;
    for (int64_t column = 0; fits && column < table->columns; column++) {
        const double squares = x->squares[column];
        const double range = table->profile[column].greatest - table->profile[column].least;
        fits = range < 1e30 &&
               (squares == 0 || (squares > 1e-24 * (double)table->rows.global && squares < 1e30));
    }
    return fits;
}
