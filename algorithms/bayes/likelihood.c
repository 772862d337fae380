/* Prediction adds up logarithms, so no product underflows. */
#include "algorithms/bayes/bayes.h"

#include "algorithms/kernels/bayes/bayes.h"
#include "algorithms/kernels/columns/rows.h"
#include "algorithms/votes.h"

#include <math.h>

enum { TILE_VALUES = 1 << 12 };

typedef struct scorer {
    const shoal_bayes_model *model;
    double *base; /* by class: the score of a row that has only gaps and then zeros */
    shoal_class_terms plain;
    double *level_logs;       /* levels x classes */
    shoal_count_terms counts; /* of the columns past the plain ones */
    int64_t tile_rows;
    double *tile;
} scorer;

void shoal_copy_plain_columns(const shoal_rows *rows, int64_t plain, double *out, int64_t stride) {
    if (!rows->starts && plain == rows->columns) {
        SHOAL_KERNELS(rows)->widen(rows, NULL, out, stride);
        return;
    }
    for (int64_t row = 0; row < rows->count; row++, out += stride) {
        for (int64_t column = 0; column < plain; column++)
            out[column] = rows->starts ? 0 : shoal_value_at(rows, row * rows->columns + column);
        for (int64_t at = rows->starts ? rows->starts[row] : 0;
             rows->starts && at < rows->starts[row + 1] && rows->indices[at] < plain; at++)
            out[rows->indices[at]] = shoal_value_at(rows, at);
    }
}

static void set_terms(const scorer *self, int64_t label, int64_t column) {
    const shoal_bayes_model *model = self->model;
    const double mean = model->mean[label * model->columns + column];
    const int64_t at = label * self->plain.stride + column;
    const bool is_plain = column < model->plain;
    double *beyond =
        is_plain ? NULL : &self->counts.slopes[(column - model->plain) * model->classes + label];
    if (model->kinds[column] == SHOAL_GAUSSIAN) {
        const double variance = model->variance[label * model->plain + column];
        self->plain.centre[at] = mean;
        self->plain.scale[at] = M_SQRT1_2 / sqrt(variance);
        self->plain.constant[at] = -log(variance) / 2;
    } else if (model->kinds[column] == SHOAL_MULTINOMIAL) {
        *(is_plain ? &self->plain.slope[at] : beyond) = log(mean);
    } else if (model->kinds[column] == SHOAL_BERNOULLI) {
        *(is_plain ? &self->plain.constant[at] : &self->base[label]) += log1p(-mean);
        *(is_plain ? &self->plain.step[at] : beyond) = log(mean) - log1p(-mean);
    }
}

static shoal_status new_scorer(shoal_arena *arena, const shoal_bayes_model *model, scorer *self) {
    const int64_t classes = model->classes;
    const int64_t stride = shoal_round_up(model->plain, SHOAL_BAYES_PADDING);
    const int64_t tile_rows = shoal_pieces(TILE_VALUES, shoal_max(1, stride));
    const int64_t cells = classes * stride;
    double *terms = SHOAL_NEW(arena, double, 5 * cells);
    *self = (scorer){
        .model = model,
        .base = SHOAL_NEW(arena, double, classes),
        .level_logs = SHOAL_NEW(arena, double, model->levels *classes),
        .counts = {classes, model->plain, model->kinds, SHOAL_BERNOULLI,
                   SHOAL_NEW(arena, double,
                             (model->columns - model->plain) * classes + 2 * SHOAL_BAYES_PADDING)},
        .tile_rows = tile_rows,
        .tile = SHOAL_NEW(arena, double, tile_rows *stride)};
    TRY(shoal_agree(arena->world));
    self->plain = (shoal_class_terms){
        classes,           stride,           terms, terms + cells, terms + 2 * cells,
        terms + 3 * cells, terms + 4 * cells};
    for (int64_t label = 0; label < classes; label++)
        self->base[label] = log(model->prior[label]);
    for (int64_t column = 0; column < model->columns; column++)
        for (int64_t label = 0; label < classes; label++)
            set_terms(self, label, column);
    for (int64_t at = 0; at < model->levels * classes; at++)
        self->level_logs[at] = model->level_chances[at] > 0 ? log(model->level_chances[at]) : 0;
    return SHOAL_OK;
}

static void add_levels(const scorer *self, int64_t rows, double *restrict scores) {
    const shoal_bayes_model model = *self->model;
    for (int64_t column = 0; model.levels && column < model.plain; column++) {
        if (model.level_ends[column] == shoal_levels_before(&model, column))
            continue;
        for (int64_t row = 0; row < rows; row++) {
            const int64_t level =
                shoal_level_of(&model, column, self->tile[row * self->plain.stride + column]);
            for (int64_t label = 0; level >= 0 && label < model.classes; label++)
                scores[row * model.classes + label] +=
                    self->level_logs[level * model.classes + label];
        }
    }
}

static void predict_tile(const scorer *self, const shoal_rows *rows, double *scores,
                         int32_t *labels) {
    const int64_t classes = self->model->classes;
    if (self->model->plain > 0) {
        shoal_copy_plain_columns(rows, self->model->plain, self->tile, self->plain.stride);
        SHOAL_KERNELS(bayes)->score(self->tile, rows->count, &self->plain, scores);
        add_levels(self, rows->count, scores);
    }
    if (self->model->plain < rows->columns)
        SHOAL_KERNELS(bayes)->score_counts(rows, &self->counts, scores);
    for (int64_t row = 0; row < rows->count; row++, scores += classes) {
        for (int64_t label = 0; label < classes; label++) { /* a wild value may overflow them all */
            const double score = scores[label] + self->base[label];
            scores[label] = isfinite(score) ? score : -DBL_MAX;
        }
        labels[row] = shoal_softmax(scores, classes);
    }
}

shoal_status shoal_predict_bayes(shoal_arena *arena, const void *learned, const shoal_table *table,
                                 shoal_prediction *prediction) {
    const shoal_bayes_model *model = learned;
    SHOAL_SCRATCH(scratch, arena->world);
    prediction->labels = SHOAL_NEW(arena, int32_t, table->rows.local);
    prediction->probability = SHOAL_NEW(arena, double, table->rows.local * model->classes);
    scorer self;
    TRY(new_scorer(scratch, model, &self));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        for (int64_t row = 0; row < block.count; row += self.tile_rows) {
            const shoal_rows rows =
                shoal_rows_slice(&block, row, shoal_min(self.tile_rows, block.count - row));
            predict_tile(&self, &rows, prediction->probability + (first + row) * model->classes,
                         prediction->labels + first + row);
        }
    }
    return shoal_agree(arena->world);
}
