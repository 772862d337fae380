#include "algorithms/embedding/training_places.h"

#include "algorithms/embedding/embedding.h"

#include <math.h>

shoal_status shoal_recall_training_places(shoal_arena *arena, const void *learned,
                                          shoal_table *rows, shoal_prediction *prediction) {
    const shoal_embedding_model *model = learned;
    const int64_t values = model->rows.local * model->components;
    double *places = SHOAL_NEW(arena, double, values);
    int32_t *labels = SHOAL_NEW(arena, int32_t, model->target_rows.local);
    double *numbers = SHOAL_NEW(arena, double, model->target_rows.local);
    TRY(shoal_agree(arena->world));
    for (int64_t at = 0; at < values; at++)
        places[at] = (double)model->embedding[at];
    for (int64_t row = 0; row < model->target_rows.local; row++)
        if (model->label_count)
            labels[row] = isnan(model->target[row]) ? -1 : (int32_t)model->target[row];
        else
            numbers[row] = model->target[row];
    *prediction = (shoal_prediction){.embedding = places, .components = model->components};
    *rows = (shoal_table){.rows = model->rows, .target.categories = model->target_labels};
    if (model->target_rows.global && model->label_count)
        rows->labels = labels;
    else if (model->target_rows.global)
        rows->numbers = numbers;
    return SHOAL_OK;
}
