/* Each kernel value between a row and a support vector is computed once, for all the machines. */
#include "algorithms/kernels/affine.h"
#include "algorithms/svm/svm.h"

#include <math.h>

typedef struct predictor {
    const shoal_svm_model *model;
    shoal_space space;
    shoal_queries queries;
    const int32_t *counting; /* 0, 1, 2, ... */
    double *values;          /* machine x SHOAL_STRIP */
} predictor;

static shoal_rows vectors_of(const shoal_svm_model *model) {
    shoal_rows rows = {model->vectors, model->columns, .type = SHOAL_FLOAT64};
    if (model->sparse_bounds) {
        rows.values = model->sparse_values;
        rows.starts = model->sparse_starts;
        rows.indices = model->sparse_indices;
    } else if (model->wide_vectors == model->vectors) {
        rows.values = model->support_vectors_float64;
    } else {
        rows.type = SHOAL_FLOAT32;
        rows.values = model->support_vectors;
    }
    return rows;
}

static shoal_status open_predictor(shoal_arena *arena, predictor *self) {
    const shoal_svm_model *model = self->model;
    const shoal_rows vectors = vectors_of(model);
    const shoal_partition own = shoal_own_partition(arena->world, model->vectors);
    const shoal_table table = {.rows = own,
                               .columns = model->columns,
                               .type = vectors.type,
                               .is_sparse = vectors.starts != NULL,
                               .source.whole = shoal_rows_slice(&vectors, own.first, own.local)};
    self->space = shoal_svm_space(model);
    TRY(shoal_fill_space(arena, &table, &self->space));
    self->queries = shoal_new_queries(arena, &self->space);
    self->values = SHOAL_NEW(arena, double, model->machines *SHOAL_STRIP);
    int32_t *counting = SHOAL_NEW(arena, int32_t, model->vectors + SHOAL_STRIP);
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0; i < model->vectors + SHOAL_STRIP; i++)
        counting[i] = (int32_t)i;
    self->counting = counting;
    return SHOAL_OK;
}

/* Sets every machine's values for up to SHOAL_STRIP rows. */
static void evaluate(predictor *self, const shoal_rows *rows) {
    const shoal_similarities_kernels *kernels = SHOAL_KERNELS(similarities);
    const shoal_svm_model *model = self->model;
    const shoal_space *space = &self->space;
    shoal_place_queries(space, rows, &self->queries);
    const shoal_point_list queries = {&self->queries.points, self->counting, rows->count};
    const shoal_point_list vectors = {&space->points, self->counting, model->vectors};
    const shoal_strip strip = shoal_pack_strip(space, &queries, 0);
    for (int64_t i = 0; i < model->machines * SHOAL_STRIP; i++)
        self->values[i] = model->intercepts[i / SHOAL_STRIP];
    for (int64_t first = 0, term = 0; first < model->vectors; first += SHOAL_BATCH_LINES) {
        const shoal_point_list batch = shoal_part_of_list(&vectors, first, SHOAL_BATCH_LINES);
        kernels->compare(&space->similarity, &batch, &strip, space->batch, 0);
        while (term < model->terms && model->term_vectors[term] < first + batch.count) {
            const int64_t machine = model->term_machines[term];
            float *lines[SHOAL_BATCH_LINES];
            int64_t run = 0;
            for (; run < SHOAL_BATCH_LINES && term < model->terms &&
                   model->term_machines[term] == machine &&
                   model->term_vectors[term] < first + batch.count;
                 term++)
                lines[run++] = space->batch[model->term_vectors[term] - first];
            kernels->add_lines(lines, 0, model->term_coefficients + term - run, run,
                               self->values + machine * SHOAL_STRIP);
        }
    }
}

/* A class's score is its votes, and less than a third of one from the sum of its machines' values,
 * which settles ties. */
static int32_t vote(int64_t classes, const double *values, int64_t stride, double *scores) {
    int32_t best = 0;
    for (int32_t own = 0; own < classes; own++) {
        double votes = 0, sum = 0;
        for (int64_t other = 0; other < classes; other++) {
            if (other == own)
                continue;
            const int64_t later = shoal_max(own, other);
            const double value = values[(later * (later - 1) / 2 + shoal_min(own, other)) * stride];
            votes += (value > 0) == (own == later);
            sum += own == later ? value : -value;
        }
        scores[own] = votes + sum / (3 * (fabs(sum) + 1));
        best = scores[own] > scores[best] ? own : best;
    }
    return best;
}

/* The machines' values lie `stride` apart. Gives whether the result is finite. */
static bool decide(int64_t classes, const double *values, int64_t stride, int64_t row,
                   shoal_prediction *prediction) {
    if (classes == 0)
        return isfinite(prediction->numbers[row] = values[0]);
    double *decision = prediction->decision + row * prediction->decisions;
    if (classes == 2)
        decision[0] = values[0];
    prediction->labels[row] =
        classes == 2 ? values[0] > 0 : vote(classes, values, stride, decision);
    for (int64_t i = 0; i < prediction->decisions; i++)
        if (!isfinite(decision[i]))
            return false;
    return true;
}

static void make_room(shoal_arena *arena, const shoal_table *table, int64_t classes,
                      shoal_prediction *prediction) {
    if (classes == 0) {
        prediction->numbers = SHOAL_NEW(arena, double, table->rows.local);
        return;
    }
    prediction->labels = SHOAL_NEW(arena, int32_t, table->rows.local);
    prediction->decisions = classes == 2 ? 1 : classes;
    prediction->decision = SHOAL_NEW(arena, double, table->rows.local * prediction->decisions);
}

/* A block at a time, since many classes have far more machines than decisions. */
static shoal_status predict_linear(shoal_arena *arena, const shoal_svm_model *model,
                                   const shoal_table *table, shoal_prediction *prediction) {
    const shoal_affine *affine = &model->affine;
    double *values = SHOAL_NEW(arena, double, table->rows.block * affine->outputs);
    double *level = shoal_affine_levels(arena, affine, table);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        SHOAL_KERNELS(affine)->score(&rows, affine->origin, affine->slopes, level, affine->outputs,
                                     values);
        for (int64_t i = 0; i < rows.count; i++)
            if (!decide(model->classes, values + i * affine->outputs, 1, first + i, prediction))
                shoal_fail(arena->world, "the score overflowed on row %" PRId64,
                           table->rows.first + first + i + 1);
    }
    return shoal_agree(arena->world);
}

shoal_status shoal_predict_svm(shoal_arena *arena, const void *learned, const shoal_table *table,
                               shoal_prediction *prediction) {
    SHOAL_SCRATCH(scratch, arena->world);
    predictor self = {.model = learned};
    make_room(arena, table, self.model->classes, prediction);
    if (self.model->kernel == SHOAL_LINEAR)
        return predict_linear(scratch, self.model, table, prediction);
    TRY(open_predictor(scratch, &self));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        for (int64_t at = 0; at < block.count; at += SHOAL_STRIP) {
            const shoal_rows rows =
                shoal_rows_slice(&block, at, shoal_min(SHOAL_STRIP, block.count - at));
            evaluate(&self, &rows);
            for (int64_t i = 0; i < rows.count; i++)
                if (!decide(self.model->classes, self.values + i, SHOAL_STRIP, first + at + i,
                            prediction))
                    shoal_fail(arena->world, "the kernel overflowed on row %" PRId64,
                               table->rows.first + first + at + i + 1);
        }
    }
    return shoal_agree(arena->world);
}
