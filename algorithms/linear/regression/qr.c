/* The rows that are factorised are [1 X y]. The ones take up what rounding the means left over. */
#include "algorithms/linear/regression/qr.h"

#include "algorithms/kernels/columns/rows.h"
#include "algorithms/kernels/linear/reflections.h"
#include "mpi/block_sum.h"
#include "mpi/messages.h"

#include <math.h>
#include <string.h>

/* A merge is given no memory but its vectors, so each holds a triangle, the room to work on it, and
 * last the order. */
typedef struct stack {
    double *triangle, *reflectors;
    shoal_tile tile;
} stack;

static int64_t stack_length(int64_t order) {
    return (order + SHOAL_TILE_ROWS) * shoal_tile_stride(order, SHOAL_FLOAT64) +
           order * SHOAL_REFLECTOR_LENGTH + 8;
}

static stack stack_in(double *vector, int64_t order) {
    const int64_t stride = shoal_tile_stride(order, SHOAL_FLOAT64);
    vector[stack_length(order) - 1] = (double)order;
    return (stack){.triangle = vector,
                   .reflectors = vector + (order + SHOAL_TILE_ROWS) * stride,
                   .tile = {.type = SHOAL_FLOAT64,
                            .columns = order,
                            .stride = stride,
                            .values = vector + order * stride}};
}

/* Empties the tile, to take up to `count` rows. */
static double *start_tile(stack *self, int64_t count) {
    self->tile.count = shoal_min(count, SHOAL_TILE_ROWS);
    return memset(self->tile.values, 0,
                  (size_t)(self->tile.count * self->tile.stride) * sizeof(double));
}

static void absorb(const stack *self, int64_t first_column) {
    SHOAL_KERNELS(reflections)->absorb(&self->tile, first_column, self->triangle, self->reflectors);
}

static void merge(double *earlier, const double *later, int64_t length) {
    const int64_t order = (int64_t)later[length - 1];
    stack self = stack_in(earlier, order);
    const int64_t stride = self.tile.stride;
    for (int64_t first = 0; first < order; first += SHOAL_TILE_ROWS) {
        double *values = start_tile(&self, order - first);
        for (int64_t row = first; row < first + self.tile.count; row++, values += stride)
            memcpy(values + row, later + row * stride + row,
                   (size_t)(order - row) * sizeof *values);
        absorb(&self, first);
    }
}

static void add_block(const shoal_least_squares *problem, int64_t first, stack self) {
    const shoal_table *table = problem->x.table;
    const shoal_rows block = shoal_table_block(table, first);
    const int64_t order = self.tile.columns;
    for (int64_t row = 0; row < block.count; row += SHOAL_TILE_ROWS) {
        double *values = start_tile(&self, block.count - row);
        const shoal_rows rows = shoal_rows_slice(&block, row, self.tile.count);
        SHOAL_KERNELS(rows)->widen(&rows, problem->x.mean, values + 1, self.tile.stride);
        for (int64_t at = first + row; at < first + row + rows.count; at++) {
            values[0] = 1;
            values[order - 1] = table->numbers[at] - problem->x.target_mean;
            const double root = table->weights ? sqrt(table->weights[at]) : 1;
            for (int64_t column = 0; table->weights && column < order; column++)
                values[column] *= root;
            values += self.tile.stride;
        }
        absorb(&self, 0);
    }
}

static void add_ridge(double l2, stack self) {
    const int64_t end = self.tile.columns - 1;
    for (int64_t first = 1; first < end; first += SHOAL_TILE_ROWS) {
        double *values = start_tile(&self, end - first);
        for (int64_t row = 0; row < self.tile.count; row++)
            values[row * self.tile.stride + first + row] = sqrt(l2);
        absorb(&self, first);
    }
}

shoal_status shoal_qr(shoal_arena *arena, const shoal_least_squares *problem, double **triangle) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_partition *rows = &problem->x.table->rows;
    const int64_t order = problem->x.table->columns + 2;
    const int64_t length = stack_length(order);
    shoal_block_sum *sum = shoal_block_sum_new(scratch, rows, length, merge);
    double *whole = world->rank == 0 ? SHOAL_NEW(scratch, double, length) : NULL;
    double *next = world->rank == 0 ? SHOAL_NEW(arena, double, (order - 1) * (order - 1)) : NULL;
    *triangle = next;
    TRY(shoal_agree(world));
    for (int64_t first = 0; first < rows->local; first += rows->block) {
        add_block(problem, first, stack_in(shoal_block_sum_next(sum), order));
        shoal_progress(world, "rows", shoal_min(first + rows->block, rows->local), rows->local);
    }
    const double *total = shoal_block_sum_total(sum);
    if (whole && next) {
        const stack self = stack_in(memcpy(whole, total, (size_t)length * sizeof *whole), order);
        if (problem->l2 > 0)
            add_ridge(problem->l2, self);
        for (int64_t column = 1; column < order; column++, next += order - 1)
            for (int64_t row = 1; row <= column; row++)
                next[row - 1] = self.triangle[row * self.tile.stride + column];
    }
    return shoal_agree(world);
}
