#include "algorithms/linear/gram.h"

#include "algorithms/kernels/products.h"
#include "mpi/block_sum.h"
#include "mpi/messages.h"

#include <cblas.h>
#include <string.h>

enum { WIDE_TILE_ROWS = 256 };

/* Room for one block's work, in the precision in use. */
typedef struct workspace {
    void *tile, *gram;
    float *centre;
} workspace;

/* Both of these write the upper triangle row by row, with no gaps. */
static void narrow_gram_of_block(const shoal_rows *rows, const workspace *work, double *triangle) {
    const int64_t stride = shoal_tile_stride(rows->columns);
    float *gram = memset(work->gram, 0, (size_t)(stride * stride) * sizeof *gram);
    SHOAL_KERNELS(products)->add_gram(&(shoal_centred_rows){*rows, work->centre, work->tile}, gram);
    for (int64_t i = 0; i < rows->columns; i++)
        for (int64_t j = i; j < rows->columns; j++)
            *triangle++ = (double)gram[i * stride + j];
}

static void wide_gram_of_block(const shoal_centred *x, const shoal_rows *rows, int64_t first,
                               const workspace *work, double *triangle) {
    const int columns = (int)rows->columns;
    double *gram = work->gram;
    for (int64_t row = 0; row < rows->count; row += WIDE_TILE_ROWS) {
        const shoal_rows tile =
            shoal_rows_slice(rows, row, shoal_min(WIDE_TILE_ROWS, rows->count - row));
        shoal_centred_copy(x, &tile, first + row, work->tile);
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, columns, (int)tile.count, 1, work->tile,
                    columns, row > 0, gram, columns);
    }
    for (int64_t i = 0; i < columns; i++)
        for (int64_t j = i; j < columns; j++)
            *triangle++ = gram[i * columns + j];
}

/* A float32 centre misses the mean by m, which adds weight m m' to the products. */
static void unpack(const shoal_centred *x, const float *centre, const double *triangle,
                   double *gram) {
    const int64_t columns = x->table->columns;
    for (int64_t i = 0; i < columns; i++) {
        for (int64_t j = i; j < columns; j++) {
            double entry = *triangle++;
            if (centre)
                entry -=
                    x->weight * (x->mean[i] - (double)centre[i]) * (x->mean[j] - (double)centre[j]);
            gram[i * columns + j] = gram[j * columns + i] = entry;
        }
    }
}

shoal_status shoal_gram(shoal_arena *arena, const shoal_centred *x, shoal_type precision,
                        double **gram) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_table *table = x->table;
    const int64_t columns = table->columns;
    const int64_t stride = shoal_tile_stride(columns);
    const size_t bytes = shoal_type_bytes(precision);
    const workspace work = {.tile = shoal_allocate(scratch, WIDE_TILE_ROWS * stride, bytes),
                            .gram = shoal_allocate(scratch, stride * stride, bytes),
                            .centre = shoal_centred_float32_mean(scratch, x, precision)};
    shoal_block_sum *sum =
        shoal_block_sum_new(scratch, &table->rows, columns * (columns + 1) / 2, NULL);
    *gram = world->rank == 0 ? SHOAL_NEW(arena, double, columns *columns) : NULL;
    TRY(shoal_agree(world));

    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        if (precision == SHOAL_FLOAT32)
            narrow_gram_of_block(&rows, &work, shoal_block_sum_next(sum));
        else
            wide_gram_of_block(x, &rows, first, &work, shoal_block_sum_next(sum));
        shoal_progress(world, "rows", first + rows.count, table->rows.local);
    }
    const double *triangle = shoal_block_sum_total(sum);
    if (*gram)
        unpack(x, work.centre, triangle, *gram);
    return shoal_agree(world);
}

shoal_status shoal_gram_on_grid(shoal_arena *arena, const shoal_centred *x,
                                shoal_grid_matrix **gram) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_table *table = x->table;
    const int64_t batch = shoal_min(table->rows.block, WIDE_TILE_ROWS);
    double *tile = SHOAL_NEW(scratch, double, batch * table->columns);
    TRY(shoal_grid_matrix_new(arena, table->columns, gram));

    int64_t most_rows = table->rows.local;
    SHOAL_ALLREDUCE(world, &most_rows, 1, SHOAL_GREATEST);
    shoal_rows block = {0};
    for (int64_t first = 0; first < most_rows; first += batch) {
        memset(tile, 0, (size_t)(batch * table->columns) * sizeof *tile);
        if (first < table->rows.local) {
            const int64_t into_block = first % table->rows.block;
            if (into_block == 0)
                block = shoal_table_block(table, first);
            const shoal_rows rows =
                shoal_rows_slice(&block, into_block, shoal_min(batch, block.count - into_block));
            shoal_centred_copy(x, &rows, first, tile);
        }
        TRY(shoal_grid_add_gram(*gram, tile, batch));
        shoal_progress(world, "rows", shoal_min(first + batch, most_rows), most_rows);
    }
    return SHOAL_OK;
}
