/* k nearest neighbours. Training only keeps the rows; vote.c predicts. */
#include "algorithms/neighbors/knn.h"

#include "mpi/messages.h"

#include <math.h>

typedef struct settings {
    int64_t neighbors;
    shoal_vote vote;
    shoal_metric metric;
} settings;

static const shoal_option options[] = {
    {SHOAL_OPTION(settings, neighbors), .preset = "5", .range = "[1,inf)",
     .help = "how many of the nearest training rows vote"},
    {SHOAL_OPTION(settings, vote), .preset = "uniform", .words = "uniform|distance",
     .help = "distance weights each vote by 1 / distance"},
    {SHOAL_OPTION(settings, metric), .preset = "euclidean", .words = "euclidean|cosine",
     .help = "how the distance between two rows is measured"},
    {0}};

static const shoal_field fields[] = {
    {SHOAL_SCALAR(shoal_knn_model, neighbors), .help = "how many rows vote"},
    {SHOAL_SCALAR(shoal_knn_model, vote), .help = "0 for uniform votes, 1 for votes by distance"},
    {SHOAL_SCALAR(shoal_knn_model, metric), .help = "0 for Euclidean distance, 1 for cosine"},
    {SHOAL_SHARDED_VECTOR(shoal_knn_model, targets, rows),
     .help = "each row's number, or its position among the classes"},
    {SHOAL_SHARDED_VECTOR(shoal_knn_model, weights, weighted_rows),
     .help = "each row's weight; empty if they count alike"},
    {SHOAL_SHARDED_VECTOR(shoal_knn_model, row_numbers, numbered_rows),
     .help = "each row's place among the training rows; empty unless some had no weight"},
    SHOAL_STORED_POINTS_FIELDS,
    {0}};

/* A row of weight 0 must not take the place of one that can vote. */
static shoal_status drop_weightless(shoal_arena *arena, shoal_table *table,
                                    shoal_knn_model *model) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_table all = *table;
    bool *is_kept = SHOAL_NEW(scratch, bool, all.rows.local);
    int64_t *numbers = SHOAL_NEW(scratch, int64_t, all.rows.local), kept = 0;
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < all.rows.local; row++) {
        is_kept[row] = all.weights[row] > 0;
        numbers[kept] = all.rows.first + row;
        kept += is_kept[row];
    }
    if (shoal_total(arena->world, kept) == all.rows.global)
        return SHOAL_OK;
    shoal_parcel own;
    TRY(shoal_repartition(arena, numbers, kept, sizeof *numbers, &own));
    TRY(shoal_table_select(arena, &all, is_kept, table));
    model->row_numbers = own.items;
    model->numbered_rows = table->rows;
    return SHOAL_OK;
}

static shoal_status fit(shoal_fitting *fitting, void *learned) {
    shoal_knn_model *model = learned;
    settings *chosen = fitting->settings;
    shoal_table table = *fitting->table;
    model->weighted_rows = model->numbered_rows = shoal_own_partition(fitting->world, 0);
    if (table.weights) {
        TRY(drop_weightless(fitting->arena, &table, model));
        model->weighted_rows = table.rows;
        model->weights = table.weights;
    }
    if (chosen->neighbors > table.rows.global) {
        shoal_warn(fitting->world,
                   "--neighbors is %" PRId64 ", but there are only %" PRId64
                   " training rows, so all of them vote",
                   chosen->neighbors, table.rows.global);
        chosen->neighbors = table.rows.global;
    }
    model->neighbors = chosen->neighbors;
    model->vote = chosen->vote;
    model->metric = chosen->metric;
    model->rows = table.rows;
    model->class_count = table.target.categories.count;
    double *targets = SHOAL_NEW(fitting->arena, double, table.rows.local);
    TRY(shoal_agree(fitting->world));
    for (int64_t row = 0; row < table.rows.local; row++)
        targets[row] = table.labels ? table.labels[row] : table.numbers[row];
    model->targets = targets;
    return shoal_store_points(fitting->arena, &table, &model->points);
}

static shoal_status check(shoal_arena *arena, const shoal_table *shape, void *learned) {
    shoal_world *world = arena->world;
    shoal_knn_model *model = learned;
    const int64_t rows = model->rows.global;
    model->class_count = shape->target.categories.count;
    if (model->neighbors < 1 || model->neighbors > rows)
        shoal_fail(world, "the model asks for %" PRId64 " neighbours among %" PRId64 " rows",
                   model->neighbors, rows);
    if ((uint64_t)model->vote > SHOAL_DISTANCE_VOTE || (uint64_t)model->metric > SHOAL_COSINE)
        shoal_fail(world, "the model has an unknown vote or metric");
    if ((model->weighted_rows.global && model->weighted_rows.global != rows) ||
        (model->numbered_rows.global && model->numbered_rows.global != rows))
        shoal_fail(world, "the model has weights or row numbers for only some of its rows");
    for (int64_t row = 0; row < model->weighted_rows.local; row++)
        if (model->weights[row] <= 0)
            shoal_fail(world, "the model has a weight that is not above 0");
    for (int64_t row = 0; model->class_count && row < model->rows.local; row++) {
        const double label = model->targets[row];
        if (label < 0 || label >= (double)model->class_count || label != floor(label))
            shoal_fail(world, "the model has a target that is not one of its classes");
    }
    return shoal_restore_points(arena, rows, &model->points);
}

/* Ties go to the earlier row, so a shorter list of neighbours is the start of a longer one. */
static shoal_status sweep(shoal_fitting *fitting, const shoal_sweep *candidates) {
    SHOAL_SCRATCH(scratch, fitting->world);
    const int64_t count = candidates->count;
    shoal_poll *training = SHOAL_NEW(scratch, shoal_poll, count);
    shoal_poll *validation = SHOAL_NEW(scratch, shoal_poll, count);
    TRY(shoal_agree(fitting->world));
    settings widest = *(const settings *)candidates->settings[0];
    for (int64_t i = 0; i < count; i++)
        widest.neighbors =
            shoal_max(widest.neighbors, ((const settings *)candidates->settings[i])->neighbors);
    shoal_fitting storing = *fitting;
    storing.settings = &widest;
    shoal_knn_model model = {0};
    TRY(fit(&storing, &model));
    for (int64_t i = 0; i < count; i++) {
        const settings *own = candidates->settings[i];
        training[i] = validation[i] = (shoal_poll){
            .neighbors = shoal_min(own->neighbors, model.neighbors), .vote = own->vote};
    }
    TRY(shoal_hold_polls(scratch, &model, fitting->table, training, count));
    TRY(shoal_hold_polls(scratch, &model, fitting->validation, validation, count));
    for (int64_t i = 0; i < count; i++)
        TRY(candidates->take(candidates->context, i, &training[i].prediction,
                             &validation[i].prediction));
    return SHOAL_OK;
}

const shoal_algorithm shoal_knn = {
    .name = "knn",
    .summary = "lets the nearest training rows vote",
    .traits = SHOAL_CLASSIFIES | SHOAL_REGRESSES | SHOAL_WANTS_STANDARD | SHOAL_FINDS_NEIGHBORS,
    .search = {.grid = "neighbors=1,3,5,9,15,25", .most_rows = 100000, .most_sparse_rows = 20000},
    .options = options,
    .settings_bytes = sizeof(settings),
    .fields = fields,
    .model_bytes = sizeof(shoal_knn_model),
    .fit = fit,
    .check = check,
    .predict = shoal_vote_by_neighbors,
    .sweep = sweep,
    .swept = "neighbors|vote"};
