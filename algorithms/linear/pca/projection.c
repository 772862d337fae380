/* Applying a PCA model, in float64. Sparse rows stay sparse. */
#include "algorithms/linear/pca/pca.h"

#include "algorithms/linear/tile.h"
#include "mpi/exact_sum.h"

#include <math.h>
#include <string.h>

typedef struct projector {
    const shoal_pca_model *model;
    int64_t width;
    double *panels; /* the scaled components, `width` at a time, each lot columns x width */
    double *origin; /* where a row of zeros lands */
    double *along;
    shoal_tile tile;
} projector;

static double *loading_at(const projector *work, int64_t component, int64_t column) {
    const int64_t within = component % work->width;
    return work->panels + (component - within) * work->model->columns + column * work->width +
           within;
}

static void lay_out_components(const projector *work) {
    const shoal_pca_model *model = work->model;
    for (int64_t i = 0; i < model->rank; i++) {
        double *loadings = loading_at(work, i, 0);
        for (int64_t column = 0; column < model->columns; column++) {
            const double loading = model->components[i * model->columns + column] * model->scale[i];
            loadings[column * work->width] = loading;
            work->origin[i] -= loading * model->mean[column];
        }
    }
}

static void project_dense(projector *work, const shoal_rows *rows, double *out) {
    const int64_t rank = work->model->rank;
    for (int64_t row = 0; row < rows->count; row += SHOAL_TILE_ROWS) {
        shoal_tile_fill(&work->tile, rows, row, work->model->mean, NULL);
        for (int64_t first = 0; first < rank; first += work->width) {
            SHOAL_KERNELS(products)->project(&work->tile, loading_at(work, first, 0), work->along);
            for (int64_t i = 0; i < work->tile.count; i++)
                memcpy(out + (row + i) * rank + first, work->along + i * work->width,
                       (size_t)shoal_min(work->width, rank - first) * sizeof *out);
        }
    }
}

static void project_sparse(const projector *work, const shoal_rows *rows, double *out) {
    const int64_t rank = work->model->rank;
    for (int64_t row = 0; row < rows->count; row++, out += rank) {
        for (int64_t i = 0; i < rank; i++)
            out[i] = work->origin[i];
        for (int64_t first = 0; first < rank; first += work->width) {
            const double *panel = loading_at(work, first, 0);
            for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++) {
                const double value = shoal_value_at(rows, at);
                for (int64_t i = 0; i < shoal_min(work->width, rank - first); i++)
                    out[first + i] += value * panel[rows->indices[at] * work->width + i];
            }
        }
    }
}

shoal_status shoal_pca_project(shoal_arena *arena, const void *learned, const shoal_table *table,
                               shoal_prediction *prediction) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_pca_model *model = learned;
    const int64_t width = SHOAL_KERNELS(products)->width;
    projector work = {
        .model = model,
        .width = width,
        .panels = SHOAL_NEW(scratch, double, shoal_round_up(model->rank, width) * model->columns),
        .origin = SHOAL_NEW(scratch, double, model->rank),
        .along = SHOAL_NEW(scratch, double, SHOAL_TILE_ROWS *width),
        .tile = shoal_tile_new(scratch, table->is_sparse ? 0 : model->columns, SHOAL_FLOAT64)};
    prediction->components = model->rank;
    prediction->embedding = SHOAL_NEW(arena, double, table->rows.local * model->rank);
    TRY(shoal_agree(arena->world));
    lay_out_components(&work);
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        double *out = prediction->embedding + first * model->rank;
        if (table->is_sparse)
            project_sparse(&work, &block, out);
        else
            project_dense(&work, &block, out);
    }
    return shoal_agree(arena->world);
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
