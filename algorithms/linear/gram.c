#include "algorithms/linear/gram.h"

#include "mpi/block_sum.h"
#include "mpi/messages.h"

#include <string.h>

enum { GRID_BATCH_ROWS = 256 };

/* Writes the upper triangle row by row, with no gaps, by way of `square`. */
static void gram_of_block(const shoal_centred *x, int64_t first, shoal_tile *tile, void *square,
                          double *triangle) {
    const shoal_rows block = shoal_table_block(x->table, first);
    memset(square, 0, (size_t)(tile->stride * tile->stride) * shoal_type_bytes(tile->type));
    for (int64_t row = 0; row < block.count; row += SHOAL_TILE_ROWS) {
        shoal_centred_fill(x, &block, first, row, tile);
        SHOAL_KERNELS(products)->add_gram(tile, square);
    }
    for (int64_t i = 0; i < tile->columns; i++) {
        shoal_tile_widen(tile, square, i * tile->stride + i, tile->columns - i, triangle);
        triangle += tile->columns - i;
    }
}

shoal_status shoal_gram(shoal_arena *arena, const shoal_centred *x, shoal_type precision,
                        double **gram) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_partition *rows = &x->table->rows;
    const int64_t columns = x->table->columns;
    shoal_tile tile = shoal_tile_new(scratch, columns, precision);
    void *square = shoal_allocate(scratch, tile.stride * tile.stride, shoal_type_bytes(precision));
    shoal_block_sum *sum = shoal_block_sum_new(scratch, rows, columns * (columns + 1) / 2, NULL);
    double *whole = *gram = world->rank == 0 ? SHOAL_NEW(arena, double, columns *columns) : NULL;
    TRY(shoal_agree(world));

    for (int64_t first = 0; first < rows->local; first += rows->block) {
        gram_of_block(x, first, &tile, square, shoal_block_sum_next(sum));
        shoal_progress(world, "rows", shoal_min(first + rows->block, rows->local), rows->local);
    }
    const double *triangle = shoal_block_sum_total(sum);
    for (int64_t i = 0; whole && i < columns; i++)
        for (int64_t j = i; j < columns; j++)
            whole[i * columns + j] = whole[j * columns + i] = *triangle++;
    return shoal_agree(world);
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
