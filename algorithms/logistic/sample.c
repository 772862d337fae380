#include "algorithms/logistic/sample.h"

#include "algorithms/kernels/columns/rows.h"
#include "algorithms/kernels/linear/dense_scores.h"
#include "algorithms/linear/tile.h"
#include "mpi/block_sum.h"

#include <math.h>
#include <string.h>

enum { LEAST_SAMPLE = 8192, SAMPLE_VALUES = 1 << 21, ROWS_PER_COLUMN = 4 };

static void measure_sparse(const shoal_design *design, float *lengths) {
    const shoal_rows *rows = &design->rows;
    double of_zeros = 0;
    for (int64_t column = 0; column < rows->columns; column++)
        of_zeros += pow(design->mean[column] * design->factor[column], 2);
    for (int64_t row = 0; row < rows->count; row++) {
        double sum = of_zeros;
        for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
            const double x = shoal_value_at(rows, at), factor = design->factor[rows->indices[at]];
            sum += x * (x - 2 * design->mean[rows->indices[at]]) * factor * factor;
        }
        lengths[row] = (float)fmax(sum, 0);
    }
}

shoal_status shoal_sampler_new(shoal_arena *arena, const shoal_design *design, uint64_t seed,
                               shoal_sampler *sampler) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t columns = design->table->columns, rows = design->table->rows.global;
    const int64_t affordable =
        shoal_min(shoal_max(LEAST_SAMPLE, rows / 32), SAMPLE_VALUES / columns);
    *sampler = (shoal_sampler){arena->world, design, seed,
                               .size = shoal_max(affordable, ROWS_PER_COLUMN * columns),
                               .lengths = SHOAL_NEW(arena, float, design->rows.count)};
    float *mean = SHOAL_NEW(scratch, float, columns), *factor = SHOAL_NEW(scratch, float, columns);
    TRY(shoal_agree(arena->world));
    for (int64_t column = 0; column < columns; column++) {
        mean[column] = (float)design->mean[column];
        factor[column] = (float)design->factor[column];
    }
    if (design->table->is_sparse)
        measure_sparse(design, sampler->lengths);
    else
        SHOAL_KERNELS(dense_scores)->measure_rows(&design->rows, mean, factor, sampler->lengths);
    for (int64_t row = 0; row < design->rows.count; row++)
        sampler->lengths[row] += 1;
    return SHOAL_OK;
}

/* What turns curvature x length into a row's chance of being drawn. */
static double rate_of(const shoal_sampler *self, shoal_block_sum *sum, const float *curvatures) {
    const shoal_partition *rows = &self->design->table->rows;
    for (int64_t first = 0; first < rows->local; first += rows->block) {
        double total = 0;
        for (int64_t row = first; row < shoal_min(first + rows->block, rows->local); row++)
            total += (double)(curvatures[row] * self->lengths[row]);
        *shoal_block_sum_next(sum) = total;
    }
    const double total = *shoal_block_sum_total(sum);
    return rows->global <= self->size ? 1e30 : (double)self->size / fmax(total, 1e-30);
}

/* Lists the rows that are drawn. Multiples of the golden ratio spread the draws evenly. */
static int64_t draw(const shoal_sampler *self, const float *curvatures, double rate,
                    int64_t *listed) {
    const uint64_t first = (uint64_t)self->design->table->rows.first + self->seed;
    int64_t count = 0;
    for (int64_t row = 0; row < self->design->rows.count; row++) {
        const int32_t luck = (int32_t)((first + (uint64_t)row) * 0x9e3779b97f4a7c15U >> 33);
        if ((double)(curvatures[row] * self->lengths[row]) * rate > (luck + 0.5) * 0x1p-31) {
            if (listed)
                listed[count] = row;
            count++;
        }
    }
    return count;
}

/* A row of Z, times the root of its curvature over its chance. */
static void write_row(const shoal_sampler *self, int64_t row, double curvature, double rate,
                      float *out) {
    const shoal_design *design = self->design;
    const shoal_rows one = shoal_rows_slice(&design->rows, row, 1);
    const double root = sqrt(fmax(curvature, 1 / (rate * (double)self->lengths[row])));
    SHOAL_KERNELS(rows)->narrow(&one, design->mean, out, one.columns);
    for (int64_t column = 0; column < one.columns; column++)
        out[column] *= (float)(design->factor[column] * root);
    out[one.columns] = (float)root;
}

static void multiply(shoal_tile *tile, const shoal_parcel *sample, float *gram) {
    const int64_t row_bytes = tile->columns * (int64_t)sizeof(float);
    memset(gram, 0, (size_t)(tile->stride * tile->stride) * sizeof *gram);
    const char *next = sample->items;
    for (int64_t first = 0; first < sample->count; first += SHOAL_TILE_ROWS) {
        tile->count = shoal_min(SHOAL_TILE_ROWS, sample->count - first);
        for (int64_t row = 0; row < tile->count; row++, next += row_bytes)
            memcpy((float *)tile->values + row * tile->stride, next, (size_t)row_bytes);
        tile->upcoming = next;
        tile->upcoming_row_bytes = row_bytes;
        SHOAL_KERNELS(products)->add_gram(tile, gram);
    }
}

shoal_status shoal_sample_grams(const shoal_sampler *self, const float *curvatures, int count,
                                float *gram) {
    SHOAL_SCRATCH(scratch, self->world);
    const int64_t local = self->design->rows.count, width = self->design->table->columns + 1;
    shoal_block_sum *sum = shoal_block_sum_new(scratch, &self->design->table->rows, 1, NULL);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, self->world->size);
    double *rates = SHOAL_NEW(scratch, double, count);
    TRY(shoal_agree(self->world));
    int64_t total = 0;
    for (int to = 0; to < count; to++) {
        rates[to] = rate_of(self, sum, curvatures + to * local);
        total += counts[to] = draw(self, curvatures + to * local, rates[to], NULL);
    }
    int64_t *listed = SHOAL_NEW(scratch, int64_t, total);
    float *drawn = SHOAL_NEW(scratch, float, total *width), *next = drawn;
    shoal_tile tile = shoal_tile_new(scratch, width, SHOAL_FLOAT32);
    TRY(shoal_agree(self->world));
    for (int to = 0; to < count; to++, curvatures += local) {
        draw(self, curvatures, rates[to], listed);
        for (int64_t i = 0; i < counts[to]; i++, next += width)
            write_row(self, listed[i], (double)curvatures[listed[i]], rates[to], next);
    }
    shoal_parcel sample;
    TRY(shoal_exchange(scratch, drawn, counts, (size_t)width * sizeof *drawn, &sample));
    if (gram)
        multiply(&tile, &sample, gram);
    return SHOAL_OK;
}
