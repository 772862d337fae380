#include "algorithms/linear/pca/gram_operator.h"

#include "mpi/block_sum.h"

#include <math.h>
#include <string.h>

enum { MOST_RESIDENT_CELLS = 1 << 27 /* on all ranks */ };

/* Directions and images are columns x width here, so that a column's share is contiguous. */
struct shoal_gram_operator {
    shoal_world *world;
    const shoal_centred *x;
    int64_t columns, width;
    double *directions;

    /* For sparse rows, whose images replace the directions. */
    const shoal_transposed *transposed;
    shoal_sparse_column *by_column;
    double rounder;

    /* For dense rows. */
    shoal_block_sum *sum;
    shoal_tile tile; /* the rest are in its type */
    void *along;     /* the product of the tile with the directions */
    void *tile_directions, *tile_images;
};

int64_t shoal_gram_operator_width(const shoal_centred *x) {
    return x->table->is_sparse ? SHOAL_SPARSE_WIDTH : SHOAL_KERNELS(products)->width;
}

/* By Cauchy and Schwarz, no sum of terms of a unit direction's image exceeds the longest column
 * times the length of the whole table. */
static double rounder_for(const shoal_centred *x, const shoal_transposed *transposed) {
    double longest = 0;
    double whole = 0;
    for (int64_t column = 0; column < x->table->columns; column++) {
        const double squares = x->squares[column] + x->weight * x->mean[column] * x->mean[column];
        longest = fmax(longest, squares);
        whole += squares;
    }
    int exponent = 0;
    frexp(sqrt(transposed ? transposed->longest : longest) * sqrt(whole), &exponent);
    return ldexp(3, exponent);
}

shoal_gram_operator *shoal_gram_operator_new(shoal_arena *arena, const shoal_centred *x,
                                             const shoal_transposed *transposed,
                                             shoal_type precision) {
    shoal_gram_operator *gram = SHOAL_NEW(arena, shoal_gram_operator, 1);
    if (!gram)
        return NULL;
    const int64_t columns = transposed ? x->table->rows.global : x->table->columns;
    const int64_t width = shoal_gram_operator_width(x);
    *gram = (shoal_gram_operator){.world = arena->world,
                                  .x = x,
                                  .columns = columns,
                                  .width = width,
                                  .directions = SHOAL_NEW(arena, double, columns *width)};
    if (x->table->is_sparse) {
        gram->transposed = transposed;
        gram->by_column = SHOAL_NEW(arena, shoal_sparse_column, columns);
        gram->rounder = rounder_for(x, transposed);
    } else {
        gram->sum = shoal_block_sum_new(arena, &x->table->rows, columns * width, NULL);
        gram->along = SHOAL_NEW(arena, double, SHOAL_TILE_ROWS *width);
        gram->tile = shoal_tile_new(arena, columns, precision);
        const size_t bytes = shoal_type_bytes(precision);
        gram->tile_images = shoal_allocate(arena, gram->tile.stride * width, bytes);
        gram->tile_directions = precision == SHOAL_FLOAT64
                                    ? gram->directions
                                    : shoal_allocate(arena, columns * width, bytes);
    }
    return gram;
}

static void add_dense(shoal_gram_operator *gram, const shoal_rows *block, int64_t first,
                      double *images) {
    shoal_tile *tile = &gram->tile;
    const int64_t count = gram->columns * gram->width;
    memset(gram->tile_images, 0, (size_t)count * shoal_type_bytes(tile->type));
    for (int64_t row = 0; row < block->count; row += SHOAL_TILE_ROWS) {
        shoal_centred_fill(gram->x, block, first, row, tile);
        SHOAL_KERNELS(products)->add_images(tile, gram->tile_directions, gram->along,
                                            gram->tile_images);
    }
    shoal_tile_widen(tile, gram->tile_images, 0, count, images);
}

static void share_directions(shoal_gram_operator *gram, const double *directions, int64_t count) {
    const int64_t columns = gram->columns;
    const int64_t width = gram->width;
    for (int64_t column = 0; gram->world->rank == 0 && column < columns; column++)
        for (int64_t i = 0; i < width; i++)
            gram->directions[column * width + i] = i < count ? directions[i * columns + column] : 0;
    shoal_broadcast(gram->world, gram->directions, (size_t)(columns * width) * sizeof(double), 0);
}

/* Mapped rows that are let go after each pass cannot be fetched ahead in the next. */
static shoal_rows block_at(const shoal_table *table, int64_t first) {
    const shoal_rows *whole = &table->source.whole;
    if (!whole->values || table->rows.global * table->columns > MOST_RESIDENT_CELLS)
        return shoal_table_block(table, first);
    return shoal_rows_slice(whole, first, shoal_min(table->rows.block, whole->count - first));
}

static const double *dense_images(shoal_gram_operator *gram) {
    const shoal_table *table = gram->x->table;
    for (int64_t i = 0; gram->tile.type == SHOAL_FLOAT32 && i < gram->columns * gram->width; i++)
        ((float *)gram->tile_directions)[i] = (float)gram->directions[i];
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = block_at(table, first);
        add_dense(gram, &block, first, shoal_block_sum_next(gram->sum));
    }
    return shoal_block_sum_total(gram->sum);
}

/* X directions sums to 0 over the rows, so the left factor need not be centred. */
static void add_sparse(const shoal_gram_operator *gram) {
    const shoal_table *table = gram->x->table;
    double mean_along[SHOAL_SPARSE_WIDTH] = {0};
    if (gram->transposed) {
        SHOAL_KERNELS(products)->add_sparse_images(&gram->transposed->own, NULL, mean_along,
                                                   gram->rounder, gram->by_column);
        return;
    }
    for (int64_t column = 0; column < gram->columns; column++)
        for (int64_t i = 0; i < SHOAL_SPARSE_WIDTH; i++)
            mean_along[i] +=
                gram->x->mean[column] * gram->directions[column * SHOAL_SPARSE_WIDTH + i];
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = block_at(table, first);
        SHOAL_KERNELS(products)->add_sparse_images(&block,
                                                   table->weights ? table->weights + first : NULL,
                                                   mean_along, gram->rounder, gram->by_column);
    }
}

/* A result for each block would outweigh its stored values; instead the terms are rounded so as to
 * add up exactly. */
static const double *sparse_images(shoal_gram_operator *gram) {
    double(*flat)[SHOAL_SPARSE_WIDTH] = (double(*)[SHOAL_SPARSE_WIDTH])gram->directions;
    for (int64_t column = 0; column < gram->columns; column++) {
        memcpy(gram->by_column[column].directions, flat[column], sizeof *flat);
        memset(gram->by_column[column].images, 0, sizeof *flat);
    }
    add_sparse(gram);
    for (int64_t column = 0; column < gram->columns; column++)
        memcpy(flat[column], gram->by_column[column].images, sizeof *flat);
    shoal_allreduce(gram->world, flat, gram->columns * gram->width, SHOAL_FLOAT64, SHOAL_ADD_EXACT);
    return gram->directions;
}

void shoal_gram_operator_apply(shoal_gram_operator *gram, double *directions, int64_t count) {
    const bool centres = gram->transposed && gram->world->rank == 0;
    if (centres)
        shoal_centre_vectors(gram->transposed, directions, count);
    share_directions(gram, directions, count);
    const double *images = gram->x->table->is_sparse ? sparse_images(gram) : dense_images(gram);
    for (int64_t column = 0; gram->world->rank == 0 && column < gram->columns; column++)
        for (int64_t i = 0; i < count; i++)
            directions[i * gram->columns + column] = images[column * gram->width + i];
    if (centres)
        shoal_centre_vectors(gram->transposed, directions, count);
}
