#include "algorithms/linear/gram.h"

#include "algorithms/columns/profile.h"
#include "algorithms/kernels/linear/affine.h"
#include "mpi/block_sum.h"
#include "mpi/messages.h"

#include <math.h>
#include <string.h>

enum {
    GRID_BATCH_ROWS = 256,
    FEW_CELLS = 1 << 20,    /* below this, a pass or float32 would save only milliseconds */
    MOST_PIVOT_SQUARES = 4, /* in variances: rounding errors grow by one more than this factor */
};

static bool is_large(const shoal_table *table) {
    return table->rows.global * table->columns >= FEW_CELLS;
}

shoal_type shoal_fastest_precision(const shoal_centred *x) {
    return is_large(x->table) && shoal_centred_fits_float32(x) ? SHOAL_FLOAT32 : SHOAL_FLOAT64;
}

static int64_t triangle_length(int64_t columns) {
    return columns * (columns + 1) / 2;
}

/* Adds X'y for a tile that starts at local row `first`. `moments` is as long as its stride. */
static void add_moments(const shoal_centred *x, const shoal_tile *tile, int64_t first,
                        double *moments) {
    const shoal_table *table = x->table;
    double targets[SHOAL_TILE_ROWS];
    for (int64_t row = 0; row < tile->count; row++)
        targets[row] = (table->numbers[first + row] - x->target_mean) *
                       (table->weights ? sqrt(table->weights[first + row]) : 1);
    const shoal_rows rows = {tile->count, tile->stride, tile->type, .values = tile->values};
    SHOAL_KERNELS(affine)->add_rows(&rows, NULL, targets, moments);
}

/* Writes the upper triangle row by row, with no gaps, by way of `square`. X'y follows it. */
static void gram_of_block(const shoal_centred *x, const shoal_rows *block, int64_t first,
                          shoal_tile *tile, void *square, double *triangle) {
    memset(square, 0, (size_t)(tile->stride * tile->stride) * shoal_type_bytes(tile->type));
    for (int64_t row = 0; row < block->count; row += SHOAL_TILE_ROWS) {
        shoal_centred_fill(x, block, first, row, tile);
        SHOAL_KERNELS(products)->add_gram(tile, square);
        if (x->table->numbers)
            add_moments(x, tile, first + row, triangle + triangle_length(tile->columns));
    }
    for (int64_t i = 0; i < tile->columns; i++) {
        shoal_tile_widen(tile, square, i * tile->stride + i, tile->columns - i, triangle);
        triangle += tile->columns - i;
    }
}

/* A `profiler`, if there is one, sees each block while it is still in the cache. */
static shoal_status sum_triangle(shoal_arena *arena, const shoal_centred *x, shoal_type precision,
                                 shoal_profiler *profiler, double **triangle) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_partition *rows = &x->table->rows;
    shoal_tile tile = shoal_tile_new(scratch, x->table->columns, precision);
    const int64_t length = triangle_length(tile.columns) + tile.stride;
    void *square = shoal_allocate(scratch, tile.stride * tile.stride, shoal_type_bytes(precision));
    shoal_block_sum *sum = shoal_block_sum_new(scratch, rows, length, NULL);
    *triangle = SHOAL_NEW(arena, double, length);
    TRY(shoal_agree(world));
    for (int64_t first = 0; first < rows->local; first += rows->block) {
        const shoal_rows block = shoal_table_block(x->table, first);
        gram_of_block(x, &block, first, &tile, square, shoal_block_sum_next(sum));
        if (profiler)
            shoal_profile_block(profiler, first, &block);
        shoal_progress(world, "rows", first + block.count, rows->local);
    }
    memcpy(*triangle, shoal_block_sum_total(sum), (size_t)length * sizeof **triangle);
    return shoal_agree(world);
}

shoal_status shoal_gram(shoal_arena *arena, const shoal_centred *x, shoal_type precision,
                        double **gram) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const int64_t columns = x->table->columns;
    const double *triangle = x->triangle;
    if (!triangle || (precision == SHOAL_FLOAT64 && x->triangle_precision != precision)) {
        double *summed = NULL;
        TRY(sum_triangle(scratch, x, precision, NULL, &summed));
        triangle = summed;
    }
    double *whole = *gram =
        world->rank == 0 ? SHOAL_NEW(arena, double, (columns + 1) * columns) : NULL;
    for (int64_t i = 0; whole && i < columns; i++)
        for (int64_t j = i; j < columns; j++)
            whole[i * columns + j] = whole[j * columns + i] = *triangle++;
    for (int64_t i = 0; whole && i < columns; i++)
        whole[columns * columns + i] = triangle[i];
    return shoal_agree(world);
}

/* The mean of the table's first block, which is exact for a constant column. */
static void find_pivot(shoal_world *world, const shoal_table *table, double *pivot) {
    if (world->rank == 0) {
        const shoal_rows rows = shoal_table_block(table, 0);
        for (int64_t row = 1; row < rows.count; row++)
            for (int64_t column = 0; column < rows.columns; column++)
                pivot[column] += shoal_value_at(&rows, row * rows.columns + column) -
                                 shoal_value_at(&rows, column);
        for (int64_t column = 0; column < rows.columns; column++)
            pivot[column] = shoal_value_at(&rows, column) + pivot[column] / (double)rows.count;
    }
    shoal_broadcast(world, pivot, (size_t)table->columns * sizeof *pivot, 0);
}

/* Products about a pivot exceed those about the mean by rows s s', where s = mean - pivot. Sets the
 * table's profile, and leaves no `triangle` if that subtraction would cost digits. */
static shoal_status profile_with_triangle(shoal_arena *arena, shoal_table *table,
                                          shoal_type precision, double target_mean,
                                          double **triangle) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_profile *profile = SHOAL_NEW(arena, shoal_profile, table->columns);
    double *pivot = SHOAL_NEW(scratch, double, table->columns);
    shoal_profiler *profiler = shoal_profiler_new(scratch, table, pivot);
    TRY(shoal_agree(arena->world));
    find_pivot(arena->world, table, pivot);
    for (int64_t column = 0; column < table->columns; column++)
        pivot[column] = isfinite(pivot[column]) ? pivot[column] : 0;
    TRY(sum_triangle(arena, &(shoal_centred){table, .mean = pivot, .target_mean = target_mean},
                     precision, profiler, triangle));
    shoal_finish_profile(profiler, profile);
    double *entry = *triangle;
    for (int64_t i = 0; i < table->columns; i++) {
        const double shift = profile[i].mean;
        for (int64_t j = i; j < table->columns; j++)
            *entry++ -= (double)table->rows.global * shift * profile[j].mean;
        if (shift * shift > MOST_PIVOT_SQUARES * profile[i].variance)
            *triangle = NULL;
        profile[i].mean += pivot[i];
    }
    table->profile = profile;
    return SHOAL_OK;
}

shoal_status shoal_centre_while_reading(shoal_arena *arena, shoal_fitting *fitting,
                                        const shoal_type *precision, shoal_centred *x) {
    if (fitting->table->profile)
        return shoal_centre(arena, fitting->table, x);
    shoal_table *table = SHOAL_NEW(fitting->arena, shoal_table, 1);
    TRY(shoal_agree(arena->world));
    *table = *fitting->table;
    fitting->table = table;
    const shoal_type used = precision && table->type == SHOAL_FLOAT32 ? *precision : SHOAL_FLOAT64;
    double *triangle = NULL;
    TRY(precision && is_large(table) && !table->is_sparse
            ? profile_with_triangle(fitting->arena, table, used, x->target_mean, &triangle)
            : shoal_profile_table(fitting->arena, table));
    for (int64_t column = 0; column < table->columns; column++) {
        fitting->means[column] = table->profile[column].mean;
        fitting->wants_profile |= table->profile[column].gaps > 0;
    }
    if (fitting->wants_profile)
        return SHOAL_OK;
    TRY(shoal_centre(arena, table, x));
    x->triangle = used == SHOAL_FLOAT64 || shoal_centred_fits_float32(x) ? triangle : NULL;
    x->triangle_precision = used;
    return SHOAL_OK;
}

shoal_status shoal_gram_on_grid(shoal_arena *arena, const shoal_centred *x,
                                shoal_grid_matrix **gram) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_table *table = x->table;
    const int64_t batch = shoal_min(table->rows.block, GRID_BATCH_ROWS);
    shoal_tile tile = shoal_tile_new(scratch, table->columns, SHOAL_FLOAT64);
    double *own = SHOAL_NEW(scratch, double, batch * table->columns);
    TRY(shoal_grid_matrix_new(arena, table->columns, gram));

    int64_t most_rows = table->rows.local;
    SHOAL_ALLREDUCE(world, &most_rows, 1, SHOAL_GREATEST);
    shoal_rows block = {0};
    for (int64_t first = 0; first < most_rows; first += batch) {
        memset(own, 0, (size_t)(batch * table->columns) * sizeof *own);
        if (first < table->rows.local) {
            const int64_t into_block = first % table->rows.block;
            if (into_block == 0)
                block = shoal_table_block(table, first);
            const shoal_rows rows =
                shoal_rows_slice(&block, into_block, shoal_min(batch, block.count - into_block));
            shoal_centred_copy(x, &rows, first, &tile, own);
        }
        TRY(shoal_grid_add_gram(*gram, own, batch));
        shoal_progress(world, "rows", shoal_min(first + batch, most_rows), most_rows);
    }
    return SHOAL_OK;
}
