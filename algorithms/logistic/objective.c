#include "algorithms/logistic/objective.h"

#include "algorithms/kernels/linear/dense_scores.h"
#include "algorithms/kernels/linear/sparse_scores.h"
#include "algorithms/kernels/trees/losses.h"
#include "mpi/block_sum.h"

#include <math.h>
#include <string.h>

enum { MOST_STRIP_ROWS = 256, STRIP_VALUES = 8192 };

/* A block's sums are the loss; slopes by output; curvatures by output; and a dense gradient. */
typedef struct shoal_objective_pass {
    shoal_world *world;
    shoal_block_sum *sum;
    int64_t strip;                    /* rows */
    int64_t output_step, column_step; /* through `weights` and the gradient's sums */
    int64_t cells;                    /* in each of those */
    float *weights, *biases;          /* of the held values */
    float *dense_sums;
    int64_t *sparse_sums;
    float unit; /* of the sparse sums */

    /* Of one strip. */
    float *spare_rows, *scores, *slopes;
    float shifts[MOST_STRIP_ROWS], curvatures[MOST_STRIP_ROWS], row_weights[MOST_STRIP_ROWS];
    int32_t labels[MOST_STRIP_ROWS];
} pass;

shoal_status shoal_objective_start(shoal_arena *arena, double l2, double l1,
                                   shoal_objective *objective) {
    const shoal_design *design = objective->design;
    const shoal_table *table = design->table;
    const int64_t outputs = objective->outputs, columns = table->columns;
    pass *self = objective->pass = SHOAL_NEW(arena, pass, 1);
    objective->l2 = SHOAL_NEW(arena, double, objective->width);
    objective->l1 = SHOAL_NEW(arena, double, objective->width);
    objective->curvatures = SHOAL_NEW(arena, float, objective->curved * table->rows.local);
    TRY(shoal_agree(arena->world));
    for (int64_t column = 0; column < columns; column++) {
        const double per_unit = design->per_unit[column];
        objective->l2[column] = l2 * per_unit / design->mean_weight * per_unit;
        objective->l1[column] = fmin(l1 * per_unit / design->mean_weight, DBL_MAX);
    }
    self->world = arena->world;
    self->strip = MOST_STRIP_ROWS;
    if (table->is_sparse) {
        self->output_step = 1;
        self->column_step = shoal_outputs_abreast(outputs);
        self->cells = columns * self->column_step;
        self->sparse_sums = SHOAL_NEW(arena, int64_t, self->cells);
        /* No slope is larger than its row's weight. */
        self->unit = (float)(0x1p61 / ((double)table->rows.global * design->largest));
    } else {
        while (self->strip > 2 * SHOAL_STRIP_PADDING && self->strip * columns > STRIP_VALUES)
            self->strip /= 2;
        self->strip = shoal_min(self->strip, table->rows.block);
        self->output_step = shoal_round_up(columns, SHOAL_STRIP_PADDING);
        self->column_step = 1;
        self->cells = outputs * self->output_step;
        self->dense_sums = SHOAL_NEW(arena, float, self->cells);
        self->spare_rows = SHOAL_NEW(arena, float, self->strip *columns + SHOAL_STRIP_PADDING);
    }
    self->weights = SHOAL_NEW(arena, float, self->cells);
    self->biases = SHOAL_NEW(arena, float, outputs);
    self->scores = SHOAL_NEW(arena, float, outputs * self->strip);
    self->slopes = SHOAL_NEW(arena, float, outputs * self->strip);
    self->sum = shoal_block_sum_new(arena, &table->rows,
                                    1 + 2 * outputs + (table->is_sparse ? 0 : self->cells), NULL);
    return shoal_agree(arena->world);
}

static void set_weights(const shoal_objective *objective, const double *point) {
    const shoal_design *design = objective->design;
    const pass *self = objective->pass;
    const int64_t columns = objective->width - 1;
    for (int64_t output = 0; output < objective->outputs; output++, point += objective->width) {
        double bias = point[columns];
        for (int64_t column = 0; column < columns; column++) {
            const float weight = (float)(point[column] * design->factor[column]);
            self->weights[output * self->output_step + column * self->column_step] = weight;
            bias -= (double)weight * design->mean[column];
        }
        self->biases[output] = (float)bias;
    }
}

/* Of a multiple of 8 values. */
static double sum_of(const float *values, int64_t count) {
    float parts[8] = {0};
    for (int64_t at = 0; at < count; at += 8)
        for (int i = 0; i < 8; i++)
            parts[i] += values[at + i];
    double sum = 0;
    for (int i = 0; i < 8; i++)
        sum += (double)parts[i];
    return sum;
}

/* A probability near 1 has lost the digits of its complement, which the other classes keep. */
static void balance_slopes(pass *self, int64_t outputs, int64_t count, int64_t padded) {
    float others[MOST_STRIP_ROWS] = {0};
    for (int64_t row = 0; row < count; row++)
        self->slopes[self->labels[row] * padded + row] = 0;
    for (int64_t output = 0; output < outputs; output++)
        for (int64_t row = 0; row < count; row++)
            others[row] += self->slopes[output * padded + row];
    for (int64_t row = 0; row < count; row++)
        self->slopes[self->labels[row] * padded + row] = -others[row];
}

static void keep_curvatures(const shoal_objective *objective, int64_t output, int64_t first,
                            int64_t count) {
    const float *found = objective->pass->curvatures;
    float *kept = objective->curvatures + first;
    if (objective->curved == objective->outputs)
        memcpy(kept + output * objective->design->rows.count, found, (size_t)count * sizeof *kept);
    else if (objective->curved)
        for (int64_t row = 0; row < count; row++)
            kept[row] = (output ? kept[row] : 0) + found[row] / (float)objective->outputs;
}

/* The kernels' exponential stops falling at e^-40. Times a vast value, that floor would outweigh
 * all other rows, so a row that reaches it is taken as fitted perfectly. */
static void zero_the_floor(const float *weights, int64_t count, float *values) {
    for (int64_t row = 0; row < count; row++)
        values[row] = fabsf(values[row]) > 1e-17f * weights[row] ? values[row] : 0;
}

/* Turns the strip's scores into slopes. */
static void differentiate(const shoal_objective *objective, int64_t first, int64_t count,
                          double *sums) {
    const shoal_design *design = objective->design;
    pass *self = objective->pass;
    const int64_t outputs = objective->outputs, padded = shoal_round_up(count, SHOAL_LOSS_PADDING);
    memcpy(self->labels, design->table->labels + first, (size_t)count * sizeof *self->labels);
    for (int64_t row = 0; row < count; row++)
        self->row_weights[row] = design->weights ? design->weights[first + row] : 1;
    for (int64_t row = count; row < padded; row++)
        self->row_weights[row] = 0;
    for (int64_t output = 0; output < outputs; output++) {
        float *scores = self->scores + output * padded;
        const float bias = self->biases[output];
        for (int64_t row = 0; row < count; row++)
            scores[row] += bias;
    }
    const shoal_scored_block block = {.loss =
                                          outputs > 1 ? SHOAL_SOFTMAX_LOSS : SHOAL_LOGISTIC_LOSS,
                                      .count = padded,
                                      .outputs = outputs,
                                      .stride = padded,
                                      .scores = self->scores,
                                      .shifts = self->shifts,
                                      .labels = self->labels,
                                      .weights = self->row_weights};
    const shoal_losses_kernels *kernels = SHOAL_KERNELS(losses);
    double measures[2];
    kernels->measure(&block, measures);
    sums[0] += measures[0];
    for (int32_t output = 0; output < outputs; output++) {
        kernels->differentiate(
            &block, output,
            (shoal_slopes){padded, self->slopes + output * padded, self->curvatures});
        if (objective->has_outliers) {
            zero_the_floor(self->row_weights, count, self->slopes + output * padded);
            zero_the_floor(self->row_weights, count, self->curvatures);
        }
        sums[1 + outputs + output] += sum_of(self->curvatures, padded);
        keep_curvatures(objective, output, first, count);
    }
    if (outputs > 1)
        balance_slopes(self, outputs, count, padded);
    for (int64_t output = 0; output < outputs; output++)
        sums[1 + output] += sum_of(self->slopes + output * padded, padded);
}

static void add_strip(const shoal_objective *objective, int64_t first, int64_t count,
                      double *sums) {
    const shoal_rows *all = &objective->design->rows;
    const pass *self = objective->pass;
    const shoal_rows rows = shoal_rows_slice(all, first, count);
    const int64_t outputs = objective->outputs, padded = shoal_round_up(count, SHOAL_LOSS_PADDING);
    if (self->sparse_sums) {
        const shoal_sparse_scores_kernels *kernels = SHOAL_KERNELS(sparse_scores);
        kernels->score(&rows, self->weights, outputs, self->scores, padded);
        differentiate(objective, first, count, sums);
        kernels->add_gradient(&rows, self->slopes, outputs, padded, self->unit, self->sparse_sums);
        return;
    }
    shoal_dense_strip x = {rows.values, padded, rows.columns, outputs, self->output_step};
    if ((all->count - first - padded) * rows.columns < SHOAL_STRIP_PADDING)
        x.values = memcpy(self->spare_rows, x.values, (size_t)count * shoal_dense_row_bytes(&rows));
    SHOAL_KERNELS(dense_scores)->score(&x, self->weights, self->scores);
    differentiate(objective, first, count, sums);
    SHOAL_KERNELS(dense_scores)->add_gradient(&x, self->slopes, self->dense_sums);
}

static const double *sum_over_rows(const shoal_objective *objective) {
    const shoal_partition *rows = &objective->design->table->rows;
    const pass *self = objective->pass;
    if (self->sparse_sums)
        memset(self->sparse_sums, 0, (size_t)self->cells * sizeof *self->sparse_sums);
    for (int64_t first = 0; first < rows->local; first += rows->block) {
        double *sums = shoal_block_sum_next(self->sum);
        const int64_t end = shoal_min(first + rows->block, rows->local);
        for (int64_t row = first; row < end; row += self->strip)
            add_strip(objective, row, shoal_min(self->strip, end - row), sums);
        if (self->dense_sums) {
            for (int64_t cell = 0; cell < self->cells; cell++)
                sums[1 + 2 * objective->outputs + cell] = (double)self->dense_sums[cell];
            memset(self->dense_sums, 0, (size_t)self->cells * sizeof *self->dense_sums);
        }
    }
    if (self->sparse_sums)
        SHOAL_ALLREDUCE(self->world, self->sparse_sums, self->cells, SHOAL_ADD);
    return shoal_block_sum_total(self->sum);
}

double shoal_objective_at(shoal_objective *objective, const double *point, double *gradient) {
    const shoal_design *design = objective->design;
    const pass *self = objective->pass;
    const int64_t outputs = objective->outputs, columns = objective->width - 1;
    set_weights(objective, point);
    const double *sums = sum_over_rows(objective);
    const double per_count = self->sparse_sums ? 1 / (double)self->unit : 0;
    objective->loss = sums[0];
    objective->total_curvature = sums + 1 + outputs;
    double penalty = 0;
    for (int64_t output = 0; output < outputs; output++) {
        const double slope = gradient[columns] = sums[1 + output];
        for (int64_t column = 0; column < columns; column++) {
            const int64_t cell = output * self->output_step + column * self->column_step;
            const double held = self->sparse_sums ? (double)self->sparse_sums[cell] * per_count
                                                  : sums[1 + 2 * outputs + cell];
            const double pull = objective->l2[column] * point[column];
            gradient[column] =
                (held - design->mean[column] * slope) * design->factor[column] + pull;
            penalty += pull * point[column];
        }
        point += objective->width;
        gradient += objective->width;
    }
    return objective->loss + penalty / 2;
}
