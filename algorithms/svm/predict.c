/* Each kernel value between a row and a support vector is computed once, for all the machines. */
#include "algorithms/linear/scorer.h"
#include "algorithms/svm/svm.h"

#include <math.h>

typedef struct predictor {
    const shoal_svm_panel *panel;
    shoal_rows block; /* the latest of the table */
    shoal_queries queries;
    shoal_point_list listed; /* the queries */
    int64_t *terms_done;     /* by model */
    double *values;          /* model x machine x SHOAL_STRIP */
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

static shoal_status fill_own_space(shoal_arena *arena, const shoal_svm_model *model,
                                   shoal_space *space) {
    const shoal_rows vectors = vectors_of(model);
    const shoal_partition own = shoal_own_partition(arena->world, model->vectors);
    const shoal_table table = {.rows = own,
                               .columns = model->columns,
                               .type = vectors.type,
                               .is_sparse = vectors.starts != NULL,
                               .source.whole = shoal_rows_slice(&vectors, own.first, own.local)};
    *space = shoal_svm_space(model);
    return shoal_fill_space(arena, &table, space);
}

/* Adds the terms from `term` whose vectors are in the batch that starts at `first`, and gives the
 * next. */
static int64_t add_terms(const shoal_svm_model *model, int64_t term, float *const *batch,
                         int64_t first, double *values) {
    const shoal_similarities_kernels *kernels = SHOAL_KERNELS(similarities);
    const int64_t end = first + SHOAL_BATCH_LINES;
    while (term < model->terms && model->term_vectors[term] < end) {
        const int64_t machine = model->term_machines[term];
        float *lines[SHOAL_BATCH_LINES];
        int64_t run = 0;
        for (; run < SHOAL_BATCH_LINES && term < model->terms &&
               model->term_machines[term] == machine && model->term_vectors[term] < end;
             term++)
            lines[run++] = batch[model->term_vectors[term] - first];
        kernels->add_lines(lines, 0, model->term_coefficients + term - run, run,
                           values + machine * SHOAL_STRIP);
    }
    return term;
}

/* Places the queries from row `first`, and gives their number. Those that are copied fill a strip
 * even from short blocks. */
static int64_t place_queries(predictor *self, const shoal_table *table, int64_t first) {
    const bool are_copied = self->queries.narrow || self->queries.wide;
    int64_t count = 0;
    do {
        const int64_t at = (first + count) % table->rows.block;
        if (at == 0)
            self->block = shoal_table_block(table, first + count);
        const shoal_rows rows = shoal_rows_slice(
            &self->block, at, shoal_min(SHOAL_STRIP - count, self->block.count - at));
        shoal_place_queries(self->panel->space, &rows, count, &self->queries);
        count += rows.count;
    } while (are_copied && count < SHOAL_STRIP && first + count < table->rows.local);
    return count;
}

/* Sets every machine's values for the queries. */
static void evaluate(predictor *self, int64_t count) {
    const shoal_svm_panel *panel = self->panel;
    const shoal_space *space = panel->space;
    const int64_t each = panel->models->machines * SHOAL_STRIP;
    const shoal_point_list queries = shoal_part_of_list(&self->listed, 0, count);
    const shoal_strip strip = shoal_pack_strip(space, &queries, 0);
    for (int64_t model = 0; model < panel->count; model++) {
        self->terms_done[model] = 0;
        for (int64_t i = 0; i < each; i++)
            self->values[model * each + i] = panel->models[model].intercepts[i / SHOAL_STRIP];
    }
    for (int64_t first = 0; first < panel->vectors.count; first += SHOAL_BATCH_LINES) {
        const shoal_point_list batch =
            shoal_part_of_list(&panel->vectors, first, SHOAL_BATCH_LINES);
        SHOAL_KERNELS(similarities)->compare(&space->similarity, &batch, &strip, space->batch, 0);
        for (int64_t model = 0; model < panel->count; model++)
            self->terms_done[model] = add_terms(&panel->models[model], self->terms_done[model],
                                                space->batch, first, self->values + model * each);
    }
}

/* A class's score is its votes, and less than a third of one from the sum of its machines' values,
 * which settles ties. */
static int32_t vote(int64_t classes, const double *values, int64_t stride, double *scores) {
    int32_t votes[classes];
    for (int32_t later = 0; later < classes; later++) { /* in the order of the machines */
        int32_t won = 0;
        double sum = 0;
        for (int32_t earlier = 0; earlier < later; earlier++, values += stride) {
            const double value = *values;
            won += value > 0;
            sum += value;
            votes[earlier] += !(value > 0);
            scores[earlier] -= value;
        }
        votes[later] = won;
        scores[later] = sum;
    }
    int32_t best = 0;
    for (int32_t own = 0; own < classes; own++) {
        scores[own] = votes[own] + scores[own] / (3 * (fabs(scores[own]) + 1));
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
    shoal_scorer *scorer = shoal_scorer_new(arena, affine, table);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const int64_t count = shoal_score_block(scorer, first, values);
        for (int64_t i = 0; i < count; i++)
            if (!decide(model->classes, values + i * affine->outputs, 1, first + i, prediction))
                shoal_fail(arena->world, "the score overflowed on row %" PRId64,
                           table->rows.first + first + i + 1);
    }
    return shoal_agree(arena->world);
}

shoal_status shoal_predict_by_panel(shoal_arena *arena, const shoal_svm_panel *panel,
                                    const shoal_table *table, shoal_prediction *predictions) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t classes = panel->models->classes, each = panel->models->machines * SHOAL_STRIP;
    predictor self = {panel, .queries = shoal_new_queries(scratch, panel->space),
                      .terms_done = SHOAL_NEW(scratch, int64_t, panel->count),
                      .values = SHOAL_NEW(scratch, double, panel->count *each)};
    self.listed = shoal_list_first_points(scratch, &self.queries.points, SHOAL_STRIP);
    for (int64_t model = 0; model < panel->count; model++)
        make_room(arena, table, classes, &predictions[model]);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0, count = 0; first < table->rows.local; first += count) {
        count = place_queries(&self, table, first);
        evaluate(&self, count);
        for (int64_t model = 0; model < panel->count; model++)
            for (int64_t i = 0; i < count; i++)
                if (!decide(classes, self.values + model * each + i, SHOAL_STRIP, first + i,
                            &predictions[model]))
                    shoal_fail(arena->world, "the kernel overflowed on row %" PRId64,
                               table->rows.first + first + i + 1);
    }
    return shoal_agree(arena->world);
}

shoal_status shoal_predict_svm(shoal_arena *arena, const void *learned, const shoal_table *table,
                               shoal_prediction *prediction) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_svm_model *model = learned;
    if (model->kernel == SHOAL_LINEAR) {
        make_room(arena, table, model->classes, prediction);
        return predict_linear(scratch, model, table, prediction);
    }
    shoal_space space;
    TRY(fill_own_space(scratch, model, &space));
    const shoal_svm_panel alone = {model, 1, &space,
                                   shoal_list_first_points(scratch, &space.points, model->vectors)};
    return shoal_predict_by_panel(arena, &alone, table, prediction);
}
