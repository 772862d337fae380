/* Candidates with one kernel have most of their support vectors in common, so each kernel value
 * between a row and a vector serves them all. Each is still solved from 0: a start from another's
 * solution would end elsewhere within the tolerance. */
#include "algorithms/svm/svm.h"

enum { MOST_TOGETHER = 16 }; /* models, each with a copy of its vectors */

/* Lists the training rows that any model has as a vector, and points the terms at that list. */
static shoal_status pool_vectors(shoal_arena *arena, int64_t rows, shoal_svm_model *models,
                                 int64_t count, shoal_point_list *pooled) {
    int32_t *places = SHOAL_NEW(arena, int32_t, rows), *listed = SHOAL_NEW(arena, int32_t, rows);
    TRY(shoal_agree(arena->world));
    for (const shoal_svm_model *model = models; model < models + count; model++)
        for (int64_t i = 0; i < model->vectors; i++)
            places[model->support_rows[i]] = 1;
    for (int32_t row = 0; row < rows; row++)
        if (places[row]) {
            places[row] = (int32_t)pooled->count;
            listed[pooled->count++] = row;
        }
    pooled->rows = listed;
    for (shoal_svm_model *model = models; model < models + count; model++) {
        int32_t *vectors = SHOAL_NEW(arena, int32_t, model->terms);
        for (int64_t i = 0; vectors && i < model->terms; i++)
            vectors[i] = places[model->support_rows[model->term_vectors[i]]];
        model->term_vectors = vectors;
    }
    return shoal_agree(arena->world);
}

static shoal_status predict_all(shoal_arena *arena, const shoal_fitting *fitting,
                                shoal_svm_model *models, int64_t count, shoal_prediction *training,
                                shoal_prediction *validation) {
    shoal_space space = shoal_svm_space(models);
    if (models->kernel != SHOAL_LINEAR)
        TRY(shoal_fill_space(arena, fitting->table, &space));

    /* Where the table needs the slowest arithmetic, a model's own vectors may not. */
    if (models->kernel == SHOAL_LINEAR || space.similarity.arithmetic == SHOAL_BY_MERGING) {
        for (int64_t i = 0; i < count; i++) {
            TRY(shoal_predict_svm(arena, &models[i], fitting->table, &training[i]));
            TRY(shoal_predict_svm(arena, &models[i], fitting->validation, &validation[i]));
        }
        return SHOAL_OK;
    }
    shoal_svm_panel panel = {models, count, &space, {.points = &space.points}};
    TRY(pool_vectors(arena, fitting->table->rows.global, models, count, &panel.vectors));
    TRY(shoal_predict_by_panel(arena, &panel, fitting->table, training));
    return shoal_predict_by_panel(arena, &panel, fitting->validation, validation);
}

shoal_status shoal_sweep_svm(shoal_fitting *fitting, const shoal_sweep *sweep) {
    for (int64_t first = 0; first < sweep->count; first += MOST_TOGETHER) {
        SHOAL_SCRATCH(scratch, fitting->world);
        const int64_t count = shoal_min(MOST_TOGETHER, sweep->count - first);
        shoal_svm_model models[MOST_TOGETHER] = {0};
        shoal_prediction training[MOST_TOGETHER] = {0};
        shoal_prediction validation[MOST_TOGETHER] = {0};
        shoal_fitting own = *fitting;
        own.arena = scratch;
        own.history = own.metrics = (shoal_record){.arena = scratch};
        own.validation = NULL;
        own.checkpoints = NULL;
        TRY(shoal_fit_svms(&own, sweep->settings + first, models, count));
        TRY(predict_all(scratch, fitting, models, count, training, validation));
        for (int64_t i = 0; i < count; i++)
            TRY(sweep->take(sweep->context, first + i, &training[i], &validation[i]));
    }
    return SHOAL_OK;
}
