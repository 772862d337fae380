#include "algorithms/linear/gram_operator.h"

#include "algorithms/kernels/products.h"
#include "mpi/block_sum.h"

#include <cblas.h>
#include <string.h>

enum { WIDE_TILE_ROWS = 48 };

/* Directions and images are columns x width here, so that a column's share is contiguous. */
struct shoal_gram_operator {
    shoal_world *world;
    const shoal_centred *x;
    int64_t columns, width;
    shoal_block_sum *sum; /* the images, and one more row for add_sparse */
    double *directions;
    double *mean_along; /* the product of the uncentred mean with each direction */
    double *along;      /* the product of a tile with the directions */
    void *tile;
    float *centre, *narrow_directions, *narrow_images; /* for float32 */
};

int64_t shoal_gram_operator_width(void) {
    return SHOAL_KERNELS(products)->panel;
}

shoal_gram_operator *shoal_gram_operator_new(shoal_arena *arena, const shoal_centred *x,
                                             shoal_type precision) {
    shoal_gram_operator *gram = SHOAL_NEW(arena, shoal_gram_operator, 1);
    if (!gram)
        return NULL;
    const int64_t columns = x->table->columns;
    const int64_t width = shoal_gram_operator_width();
    const int64_t stride = shoal_tile_stride(columns);
    const int64_t narrow_count = precision == SHOAL_FLOAT32 ? stride * width : 0;
    *gram = (shoal_gram_operator){
        .world = arena->world,
        .x = x,
        .columns = columns,
        .width = width,
        .sum = shoal_block_sum_new(arena, &x->table->rows, (columns + 1) * width, NULL),
        .directions = SHOAL_NEW(arena, double, columns *width),
        .mean_along = SHOAL_NEW(arena, double, width),
        .along = SHOAL_NEW(arena, double, WIDE_TILE_ROWS *width),
        .tile = shoal_allocate(arena, x->table->is_sparse ? 0 : SHOAL_TILE_ROWS * stride,
                               shoal_type_bytes(precision)),
        .centre = shoal_centred_float32_mean(arena, x, precision),
        .narrow_directions = SHOAL_NEW(arena, float, narrow_count),
        .narrow_images = SHOAL_NEW(arena, float, narrow_count)};
    return gram;
}

static void add_multiple(double *restrict sums, double factor, const double *restrict values,
                         int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sums[i] += factor * values[i];
}

static void add_narrow(const shoal_gram_operator *gram, const shoal_rows *rows, double *images) {
    const int64_t count = gram->columns * gram->width;
    memset(gram->narrow_images, 0, (size_t)count * sizeof(float));
    SHOAL_KERNELS(products)->add_images(&(shoal_centred_rows){*rows, gram->centre, gram->tile},
                                        gram->narrow_directions, gram->narrow_images);
    for (int64_t i = 0; i < count; i++)
        images[i] = (double)gram->narrow_images[i];
}

static void add_wide(const shoal_gram_operator *gram, const shoal_rows *rows, int64_t first,
                     double *images) {
    const int columns = (int)gram->columns;
    const int width = (int)gram->width;
    for (int64_t row = 0; row < rows->count; row += WIDE_TILE_ROWS) {
        const int64_t count = shoal_min(WIDE_TILE_ROWS, rows->count - row);
        const shoal_rows tile = shoal_rows_slice(rows, row, count);
        shoal_centred_copy(gram->x, &tile, first + row, gram->tile);
        SHOAL_KERNELS(products)->project(gram->tile, count, columns, gram->directions, gram->along);
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, columns, width, (int)count, 1,
                    gram->tile, columns, gram->along, width, 1, images, width);
    }
}

/* Adds row (row - mean)' directions. The last row of `images` totals the second factor, so that
 * the mean can be taken from the first one afterwards. */
static void add_sparse(const shoal_gram_operator *gram, const shoal_rows *rows, int64_t first,
                       double *images) {
    const int64_t width = gram->width;
    for (int64_t row = 0; row < rows->count; row++) {
        const double weight = shoal_weight(gram->x->table, first + row);
        for (int64_t i = 0; i < width; i++)
            gram->along[i] = -gram->mean_along[i];
        for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++)
            add_multiple(gram->along, shoal_value_at(rows, at),
                         gram->directions + rows->indices[at] * width, width);
        for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++)
            add_multiple(images + rows->indices[at] * width, weight * shoal_value_at(rows, at),
                         gram->along, width);
        add_multiple(images + gram->columns * width, weight, gram->along, width);
    }
}

/* The part of a column's mean that the products over rows leave in. */
static double uncentred(const shoal_gram_operator *gram, int64_t column) {
    if (gram->centre)
        return gram->x->mean[column] - (double)gram->centre[column];
    return gram->x->table->is_sparse ? gram->x->mean[column] : 0;
}

static void share_directions(shoal_gram_operator *gram, const double *directions, int64_t count) {
    const int64_t columns = gram->columns;
    const int64_t width = gram->width;
    for (int64_t column = 0; gram->world->rank == 0 && column < columns; column++)
        for (int64_t i = 0; i < width; i++)
            gram->directions[column * width + i] = i < count ? directions[i * columns + column] : 0;
    shoal_broadcast(gram->world, gram->directions, (size_t)(columns * width) * sizeof(double), 0);
    memset(gram->mean_along, 0, (size_t)width * sizeof(double));
    for (int64_t column = 0; column < columns; column++)
        add_multiple(gram->mean_along, uncentred(gram, column), gram->directions + column * width,
                     width);
    for (int64_t i = 0; gram->centre && i < columns * width; i++)
        gram->narrow_directions[i] = (float)gram->directions[i];
}

void shoal_gram_operator_apply(shoal_gram_operator *gram, double *directions, int64_t count) {
    const shoal_table *table = gram->x->table;
    share_directions(gram, directions, count);
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        double *images = shoal_block_sum_next(gram->sum);
        if (table->is_sparse)
            add_sparse(gram, &rows, first, images);
        else if (gram->centre)
            add_narrow(gram, &rows, images);
        else
            add_wide(gram, &rows, first, images);
    }
    const double *images = shoal_block_sum_total(gram->sum);
    for (int64_t i = 0; gram->world->rank == 0 && i < count; i++) {
        const double total_along = table->is_sparse ? images[gram->columns * gram->width + i]
                                                    : gram->x->weight * gram->mean_along[i];
        for (int64_t column = 0; column < gram->columns; column++)
            directions[i * gram->columns + column] =
                images[column * gram->width + i] - uncentred(gram, column) * total_along;
    }
}
