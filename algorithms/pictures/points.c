#include "algorithms/pictures/points.h"

#include "algorithms/columns/encode.h"
#include "algorithms/embedding/embedding.h"
#include "algorithms/linear/pca/pca.h"
#include "mpi/random.h"

#include <math.h>

enum { SHUFFLE_KEY = 1, USUAL_SPARSE_CELLS = 128 /* in a row */ };
enum { GLIMPSED_BLOCKS = 12, CHEAP_CELLS = 1 << 20, FEWEST_GLIMPSED = 400, MOST_GLIMPSED = 2000 };

/* From at most `most_blocks`, each in the middle of an equal part of the whole blocks. */
static shoal_status choose(shoal_arena *arena, const shoal_partition *rows, int64_t most,
                           int64_t most_blocks, bool has_targets, shoal_points *points) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t blocks = rows->global / rows->block;
    const bool skips = blocks > most_blocks;
    const int64_t eligible = skips ? most_blocks * rows->block : rows->global;
    const int64_t count = shoal_min(most, eligible);
    *points = (shoal_points){.count = count,
                             .rows = rows->global,
                             .axes = 2,
                             .xs = SHOAL_NEW(arena, double, count),
                             .ys = SHOAL_NEW(arena, double, count),
                             .targets = has_targets ? SHOAL_NEW(arena, double, count) : NULL,
                             .own = SHOAL_NEW(arena, shoal_pair, count)};
    shoal_pair *spare = SHOAL_NEW(scratch, shoal_pair, count);
    TRY(shoal_agree(arena->world));
    for (int64_t point = 0; point < count; point++) {
        int64_t row = shoal_shuffled_place(SHUFFLE_KEY, point, eligible);
        if (skips)
            row = (2 * (row / rows->block) + 1) * blocks / (2 * most_blocks) * rows->block +
                  row % rows->block;
        if (row >= rows->first && row < rows->first + rows->local)
            points->own[points->own_count++] = (shoal_pair){(uint64_t)(row - rows->first), point};
    }
    shoal_sort_pairs(points->own, points->own_count, spare);
    return SHOAL_OK;
}

shoal_status shoal_choose_points(shoal_arena *arena, const shoal_partition *rows, int64_t most,
                                 bool has_targets, shoal_points *points) {
    return choose(arena, rows, most, INT64_MAX, has_targets, points);
}

static shoal_status keep_used_labels(shoal_arena *arena, const shoal_labels *labels,
                                     shoal_points *points) {
    SHOAL_SCRATCH(scratch, arena->world);
    int32_t *positions = SHOAL_NEW(scratch, int32_t, labels->count);
    const char **used = SHOAL_NEW(arena, const char *, points->count);
    TRY(shoal_agree(arena->world));
    for (int64_t point = 0; point < points->count; point++)
        if (!isnan(points->targets[point]))
            positions[(int64_t)points->targets[point]] = 1;
    int32_t count = 0;
    for (int64_t label = 0; label < labels->count; label++)
        if (positions[label]) {
            used[count] = labels->text[label];
            positions[label] = count++;
        }
    for (int64_t point = 0; point < points->count; point++)
        if (!isnan(points->targets[point]))
            points->targets[point] = positions[(int64_t)points->targets[point]];
    points->labels = (shoal_labels){count, used, labels->kind};
    return SHOAL_OK;
}

shoal_status shoal_unite_points(shoal_arena *arena, const shoal_labels *labels,
                                shoal_points *points) {
    TRY(shoal_agree(arena->world));
    double *const lists[] = {points->xs, points->ys, points->targets};
    for (int64_t list = 0; list < SHOAL_COUNT(lists) && lists[list]; list++)
        shoal_allreduce(arena->world, lists[list], points->count, SHOAL_UINT64, SHOAL_OR);
    return points->targets && labels->count ? keep_used_labels(arena, labels, points) : SHOAL_OK;
}

shoal_status shoal_sample_embedding(shoal_arena *arena, const shoal_model *model, int64_t most,
                                    shoal_points *points) {
    const shoal_embedding_model *learned = model->learned;
    TRY(shoal_choose_points(arena, &learned->rows, most, learned->target_rows.global, points));
    points->axes = shoal_min(2, learned->components);
    for (int64_t at = 0; at < points->own_count; at++) {
        const int64_t row = (int64_t)points->own[at].key, point = points->own[at].value;
        const float *place = learned->embedding + row * learned->components;
        points->xs[point] = (double)place[0];
        points->ys[point] = points->axes > 1 ? (double)place[1] : 0;
        if (points->targets)
            points->targets[point] = learned->target[row];
    }
    return shoal_unite_points(arena, &learned->target_labels, points);
}

static shoal_status unite_with_targets(shoal_arena *arena, const shoal_table *table,
                                       shoal_points *points) {
    for (int64_t at = 0; points->targets && at < points->own_count; at++) {
        const uint64_t row = points->own[at].key;
        double *target = &points->targets[points->own[at].value];
        if (table->labels)
            *target = table->labels[row] < 0 ? (double)NAN : table->labels[row];
        else
            *target = table->numbers[row];
    }
    return shoal_unite_points(arena, &table->target.categories, points);
}

/* Only the chosen rows are placed. They keep their order, so a row's rank among them finds it. */
shoal_status shoal_sample_placed_rows(shoal_arena *arena, const shoal_model *model,
                                      const shoal_table *table, int64_t most,
                                      shoal_points *points) {
    SHOAL_SCRATCH(scratch, arena->world);
    bool *is_chosen = SHOAL_NEW(scratch, bool, table->rows.local);
    TRY(shoal_choose_points(arena, &table->rows, most, shoal_has_target(table), points));
    for (int64_t at = 0; at < points->own_count; at++)
        is_chosen[points->own[at].key] = true;
    shoal_table chosen;
    shoal_prediction placed;
    shoal_parcel places;
    TRY(shoal_table_select(scratch, table, is_chosen, &chosen));
    TRY(shoal_predict(scratch, model, &chosen, &placed));
    TRY(shoal_concatenate(scratch, placed.embedding, chosen.rows.local * placed.components,
                          sizeof(double), &places));
    int64_t before = points->own_count;
    shoal_totals_before(arena->world, &before, 1);
    points->axes = shoal_min(2, placed.components);
    for (int64_t at = 0; at < points->own_count; at++) {
        const double *place = (const double *)places.items + (before + at) * placed.components;
        points->xs[points->own[at].value] = place[0];
        points->ys[points->own[at].value] = points->axes > 1 ? place[1] : 0;
    }
    return unite_with_targets(arena, table, points);
}

/* A gap stands for its column's mean, and so adds nothing. */
static double along(const shoal_pca_model *pca, const double *component, const shoal_rows *rows,
                    int64_t row) {
    const int64_t start = shoal_row_start(rows, row);
    double sum = 0;
    for (int64_t at = start; at < shoal_row_start(rows, row + 1); at++) {
        const int64_t column = rows->starts ? rows->indices[at] : at - start;
        const double value = shoal_value_at(rows, at), mean = pca->mean[column];
        sum += component[column] * ((isnan(value) ? mean : value) - (rows->starts ? 0 : mean));
    }
    return sum;
}

static void project(const shoal_pca_model *pca, const shoal_table *encoded, shoal_points *points) {
    points->axes = shoal_min(2, pca->rank);
    double *const coordinates[] = {points->xs, points->ys}, origin[2] = {0};
    for (int64_t axis = 0; encoded->is_sparse && axis < points->axes; axis++)
        for (int64_t column = 0; column < pca->columns; column++)
            origin[axis] -= pca->components[axis * pca->columns + column] * pca->mean[column];
    shoal_rows rows = {0};
    for (int64_t at = 0, first = 0; at < points->own_count; at++) {
        const int64_t row = (int64_t)points->own[at].key;
        if (row >= first + rows.count) {
            first = row - row % encoded->rows.block;
            rows = shoal_table_block(encoded, first);
        }
        for (int64_t axis = 0; axis < points->axes; axis++)
            coordinates[axis][points->own[at].value] =
                pca->scale[axis] * (origin[axis] + along(pca, pca->components + axis * pca->columns,
                                                         &rows, row - first));
    }
}

shoal_status shoal_sample_projection(shoal_arena *arena, const shoal_model *model,
                                     const shoal_table *table, int64_t most, shoal_points *points) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_table encoded;
    TRY(shoal_encode(scratch, &model->schema, table, &encoded));
    TRY(shoal_choose_points(arena, &table->rows, most, shoal_has_target(table), points));
    project(model->learned, &encoded, points);
    return unite_with_targets(arena, table, points);
}

shoal_status shoal_glimpse_projection(shoal_arena *arena, const shoal_model *model,
                                      const shoal_table *table, shoal_points *points) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_table encoded = *table;
    if (!shoal_are_columns_plain(table, model->schema.traits, model->schema.scale))
        TRY(shoal_encode(scratch, &model->schema, table, &encoded));
    const int64_t cheap_rows =
        CHEAP_CELLS /
        (encoded.is_sparse ? shoal_min(encoded.columns, USUAL_SPARSE_CELLS) : encoded.columns);
    const int64_t most = shoal_min(shoal_max(cheap_rows, FEWEST_GLIMPSED), MOST_GLIMPSED);
    const int64_t blocks = shoal_max(GLIMPSED_BLOCKS, cheap_rows / table->rows.block);
    TRY(choose(arena, &table->rows, most, blocks, shoal_has_target(table), points));
    project(model->learned, &encoded, points);
    return unite_with_targets(arena, table, points);
}
