/* Applying a PCA model, in float64. Sparse rows stay sparse. */
#include "algorithms/linear/pca/pca.h"

#include "algorithms/linear/scorer.h"
#include "mpi/exact_sum.h"

#include <math.h>

static shoal_status as_affine(shoal_arena *arena, const shoal_pca_model *model,
                              shoal_affine *affine) {
    *affine = (shoal_affine){model->rank, model->columns,
                             .slopes = SHOAL_NEW(arena, double, model->rank * model->columns),
                             .origin = model->mean, .level = SHOAL_NEW(arena, double, model->rank)};
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0, at = 0; i < model->rank; i++)
        for (int64_t column = 0; column < model->columns; column++, at++)
            affine->slopes[at] = model->components[at] * model->scale[i];
    return SHOAL_OK;
}

shoal_status shoal_pca_project(shoal_arena *arena, const void *learned, const shoal_table *table,
                               shoal_prediction *prediction) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_affine affine;
    TRY(as_affine(scratch, learned, &affine));
    prediction->components = affine.outputs;
    return shoal_affine_scores(arena, &affine, table, &prediction->embedding);
}

void shoal_pca_record(shoal_record *scores, double explained, double total, double weight) {
    shoal_record_add(scores, "explained_share", total > 0 ? fmin(explained / total, 1) : 1);
    shoal_record_add(scores, "reconstruction_error", fmax(total - explained, 0) / weight);
}

/* `mean_squared` is the result for a row of zeros. */
static double squared_distance(const shoal_rows *rows, int64_t row, const double *mean,
                               double mean_squared) {
    double sum = 0;
    if (!rows->starts) {
        for (int64_t column = 0; column < rows->columns; column++)
            sum += pow(shoal_value_at(rows, row * rows->columns + column) - mean[column], 2);
        return sum;
    }
    for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
        sum += pow(shoal_value_at(rows, at) - mean[rows->indices[at]], 2);
        mean_squared -= pow(mean[rows->indices[at]], 2);
    }
    return sum + mean_squared;
}

static double squared_length(const shoal_pca_model *model, const double *embedded) {
    double sum = 0;
    for (int64_t i = 0; i < model->rank; i++)
        sum += model->scale[i] > 0 ? pow(embedded[i] / model->scale[i], 2) : 0;
    return sum;
}

shoal_status shoal_pca_score(const void *learned, const shoal_table *table,
                             const shoal_prediction *prediction, shoal_record *scores) {
    const shoal_pca_model *model = learned;
    double mean_squared = 0;
    for (int64_t column = 0; column < model->columns; column++)
        mean_squared += pow(model->mean[column], 2);
    enum { EXPLAINED, TOTAL, WEIGHT, SUMS };
    shoal_exact_sum sums[SUMS] = {0};
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        for (int64_t row = 0; row < rows.count; row++) {
            const double weight = shoal_weight(table, first + row);
            const double *embedded = prediction->embedding + (first + row) * model->rank;
            shoal_exact_add(&sums[EXPLAINED], weight * squared_length(model, embedded));
            shoal_exact_add(&sums[TOTAL],
                            weight * squared_distance(&rows, row, model->mean, mean_squared));
            shoal_exact_add(&sums[WEIGHT], weight);
        }
    }
    double totals[SUMS];
    shoal_exact_totals(scores->arena->world, sums, SUMS, totals);
    shoal_pca_record(scores, totals[EXPLAINED], totals[TOTAL], totals[WEIGHT]);
    return shoal_agree(scores->arena->world);
}
