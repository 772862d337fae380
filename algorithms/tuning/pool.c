#include "algorithms/tuning/pool.h"

#include <string.h>

/* A row is kept as these numbers. With classes, their probabilities follow. */
enum { ACTUAL, WEIGHT, PREDICTED, DECISION, PROBABILITIES };

enum { HAS_PROBABILITY = 1, HAS_DECISION = 2, ARE_PREFERENCES = 4 };

typedef struct piece {
    int64_t first, count; /* among the fold's rows */
    uint32_t contents;
    double *rows;
} piece;

struct shoal_pool {
    shoal_arena *arena;
    const shoal_table *table;
    const shoal_folds *folds;
    piece pieces[]; /* by candidate and then by fold */
};

static int64_t width_of(const shoal_table *table) {
    return table->labels ? PROBABILITIES + table->target.categories.count : DECISION;
}

int64_t shoal_pooled_bytes(const shoal_table *table) {
    return table->rows.global * width_of(table) * (int64_t)sizeof(double);
}

shoal_pool *shoal_new_pool(shoal_arena *arena, const shoal_table *table, const shoal_folds *folds,
                           int64_t candidates) {
    shoal_pool *pool = shoal_allocate(
        arena, 1, sizeof *pool + (size_t)(candidates * folds->count) * sizeof(piece));
    if (pool)
        *pool = (shoal_pool){arena, table, .folds = folds};
    return pool;
}

void shoal_keep_prediction(shoal_pool *pool, int64_t fold, int64_t candidate,
                           const shoal_table *validation, const shoal_prediction *prediction) {
    const int64_t width = width_of(validation), classes = validation->target.categories.count;
    const bool has_decision = prediction->decision && prediction->decisions == 1;
    piece *own = &pool->pieces[candidate * pool->folds->count + fold];
    *own = (piece){validation->rows.first, validation->rows.local,
                   (prediction->probability ? HAS_PROBABILITY : 0) |
                       (has_decision ? HAS_DECISION : 0) |
                       (prediction->are_preferences ? ARE_PREFERENCES : 0),
                   SHOAL_NEW(pool->arena, double, validation->rows.local *width)};
    for (int64_t row = 0; own->rows && row < own->count; row++) {
        double *kept = own->rows + row * width;
        kept[ACTUAL] = classes ? validation->labels[row] : validation->numbers[row];
        kept[WEIGHT] = shoal_weight(validation, row);
        kept[PREDICTED] = classes ? prediction->labels[row] : prediction->numbers[row];
        if (has_decision)
            kept[DECISION] = prediction->decision[row];
        if (prediction->probability)
            memcpy(kept + PROBABILITIES, prediction->probability + row * classes,
                   (size_t)classes * sizeof *kept);
    }
}

void shoal_list_pooled(shoal_state *state, shoal_pool *pool, int64_t fold, int64_t candidate) {
    const int64_t width = width_of(pool->table);
    piece *own = &pool->pieces[candidate * pool->folds->count + fold];
    shoal_partition rows = shoal_own_partition(pool->arena->world, pool->folds->sizes[fold]);
    if (shoal_is_restoring(state))
        *own = (piece){rows.first, rows.local,
                       .rows = SHOAL_NEW(pool->arena, double, rows.local *width)};
    rows.first = own->first;
    rows.local = own->count;
    SHOAL_ALLREDUCE(pool->arena->world, &own->contents, 1, SHOAL_OR);
    SHOAL_KEEP(state, "contents", &own->contents, 1);
    SHOAL_KEEP_ROWS(state, "predictions", own->rows, &rows, width);
}

/* Gives each rank its share of the folds' rows, which stand one fold after another. */
static shoal_status collect(shoal_arena *arena, const shoal_pool *pool, const piece *pieces,
                            shoal_partition *rows, piece *all) {
    shoal_world *world = arena->world;
    const size_t size = (size_t)width_of(pool->table) * sizeof(double);
    int64_t total = 0;
    for (int64_t fold = 0; fold < pool->folds->count; fold++)
        total += pool->folds->sizes[fold];
    *rows = shoal_own_partition(world, total);
    *all = (piece){.rows = shoal_allocate(arena, rows->local, size)};
    int64_t *counts = SHOAL_NEW(arena, int64_t, world->size);
    TRY(shoal_agree(world));
    for (int64_t fold = 0, start = 0; fold < pool->folds->count;
         start += pool->folds->sizes[fold++]) {
        SHOAL_SCRATCH(scratch, world);
        shoal_parcel arrived;
        shoal_count_by_owner(world, total, start + pieces[fold].first, pieces[fold].count, counts);
        TRY(shoal_exchange(scratch, pieces[fold].rows ? pieces[fold].rows : all->rows, counts, size,
                           &arrived));
        memcpy((char *)all->rows + (size_t)all->count * size, arrived.items,
               (size_t)arrived.count * size);
        all->count += arrived.count;
        all->contents |= pieces[fold].contents;
    }
    SHOAL_ALLREDUCE(world, &all->contents, 1, SHOAL_OR);
    return SHOAL_OK;
}

/* These give NULL with a noted failure when memory runs out. */
static double *numbers_at(shoal_arena *arena, const piece *all, int64_t width, int64_t first,
                          int64_t count) {
    double *numbers = SHOAL_NEW(arena, double, all->count *count);
    for (int64_t row = 0; numbers && row < all->count; row++)
        memcpy(numbers + row * count, all->rows + row * width + first,
               (size_t)count * sizeof *numbers);
    return numbers;
}

static int32_t *labels_at(shoal_arena *arena, const piece *all, int64_t width, int64_t column) {
    int32_t *labels = SHOAL_NEW(arena, int32_t, all->count);
    for (int64_t row = 0; labels && row < all->count; row++)
        labels[row] = (int32_t)all->rows[row * width + column];
    return labels;
}

shoal_status shoal_score_pool(const shoal_pool *pool, int64_t candidate, shoal_model *model) {
    SHOAL_SCRATCH(scratch, pool->arena->world);
    const int64_t width = width_of(pool->table);
    shoal_table table = {.target = pool->table->target};
    piece all;
    TRY(collect(scratch, pool, pool->pieces + candidate * pool->folds->count, &table.rows, &all));
    shoal_prediction prediction = {.are_preferences = all.contents & ARE_PREFERENCES};
    if (pool->table->labels) {
        table.labels = labels_at(scratch, &all, width, ACTUAL);
        prediction.labels = labels_at(scratch, &all, width, PREDICTED);
    } else {
        table.numbers = numbers_at(scratch, &all, width, ACTUAL, 1);
        prediction.numbers = numbers_at(scratch, &all, width, PREDICTED, 1);
    }
    if (pool->table->weights)
        table.weights = numbers_at(scratch, &all, width, WEIGHT, 1);
    if (all.contents & HAS_PROBABILITY)
        prediction.probability =
            numbers_at(scratch, &all, width, PROBABILITIES, width - PROBABILITIES);
    if (all.contents & HAS_DECISION) {
        prediction.decision = numbers_at(scratch, &all, width, DECISION, 1);
        prediction.decisions = 1;
    }
    TRY(shoal_agree(scratch->world));
    return shoal_add_validation(model, &table, &prediction);
}
