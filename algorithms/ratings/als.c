#include "algorithms/ratings/als.h"

#include "algorithms/kernels/ratings/pair_scores.h"
#include "algorithms/ratings/seen_items.h"

static const shoal_option options[] = {
    {SHOAL_OPTION(shoal_als_settings, rank), .preset = "32", .range = "[1,2048]",
     .help = "factors for each user and each item"},
    {SHOAL_OPTION(shoal_als_settings, l2), .preset = "auto", .words = "auto", .range = "[0,1e18]",
     .help = "penalty on the squares of all factors and biases"},
    {SHOAL_OPTION(shoal_als_settings, iterations), .preset = "15", .range = "[0,inf)",
     .help = "updates of all users and then all items"},
    {SHOAL_OPTION(shoal_als_settings, init), .preset = "svd", .words = "svd|random",
     .help = "where the factors start"},
    {SHOAL_OPTION(shoal_als_settings, biases), .preset = "yes", .words = "yes|no",
     .help = "fit a mean, and a bias for each user and each item"},
    {SHOAL_OPTION(shoal_als_settings, implicit),
     .help = "the values are counts, such as clicks, and an absent pair is a weak no; tune then "
             "scores by ndcg_at_10"},
    {SHOAL_OPTION(shoal_als_settings, alpha), .preset = "auto", .words = "auto", .range = "[0,1e6]",
     .help = "with --implicit, the confidence that each count adds"},
    {0}};

static const shoal_field fields[] = {
    {SHOAL_LABELS(shoal_als_model, users, user_count), .predict_ignores = true,
     .help = "the users' ids, sorted"},
    {SHOAL_LABELS(shoal_als_model, items, item_count), .predict_ignores = true,
     .help = "the items' ids, sorted"},
    {SHOAL_MATRIX(shoal_als_model, user_factors, user_count, rank), .help = "one user per row"},
    {SHOAL_MATRIX(shoal_als_model, item_factors, item_count, rank), .help = "one item per row"},
    {SHOAL_VECTOR(shoal_als_model, user_biases, user_count), .help = "added for each user"},
    {SHOAL_VECTOR(shoal_als_model, item_biases, item_count), .help = "added for each item"},
    {SHOAL_SCALAR(shoal_als_model, mean), .help = "added to every prediction"},
    {SHOAL_SCALAR(shoal_als_model, implicit), .help = "1 if trained on implicit feedback"},
    {SHOAL_SCALAR(shoal_als_model, has_biases), .help = "0 if the mean and biases are all zero"},
    {SHOAL_SCALAR(shoal_als_model, l2), .help = "the objective's penalty"},
    {SHOAL_SCALAR(shoal_als_model, alpha), .help = "the objective's confidence per count"},
    {SHOAL_VECTOR(shoal_als_model, seen_counts, user_count), .predict_ignores = true,
     .help = "how many items each user rated"},
    {SHOAL_SHARDED_VECTOR(shoal_als_model, seen_items, seen), .predict_ignores = true,
     .help = "their positions in items, user after user"},
    {0}};

static shoal_status check(shoal_arena *arena, const shoal_table *shape, void *learned) {
    shoal_als_model *model = learned;
    model->stride = model->rank;
    if (shape->columns != SHOAL_SIDES || model->user_count == 0 || model->item_count == 0 ||
        shape->column[SHOAL_USERS].categories.count != model->user_count ||
        shape->column[SHOAL_ITEMS].categories.count != model->item_count)
        shoal_fail(arena->world, "the model's users and items are not those of its schema");
    else if (model->seen_counts && !shoal_are_seen_items_sound(model))
        shoal_fail(arena->world, "the model's seen_items do not match its seen_counts and items");
    return shoal_agree(arena->world);
}

static shoal_status predict(shoal_arena *arena, const void *learned, const shoal_table *table,
                            shoal_prediction *prediction) {
    const shoal_als_model *model = learned;
    const shoal_pair_model terms = {model->rank,
                                    model->stride,
                                    {model->user_factors, model->item_factors},
                                    {model->user_biases, model->item_biases},
                                    model->mean};
    prediction->are_preferences = model->implicit;
    prediction->numbers = SHOAL_NEW(arena, double, table->rows.local);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        SHOAL_KERNELS(pair_scores)->score(&terms, &rows, prediction->numbers + first);
    }
    return shoal_agree(arena->world);
}

/* Preferences are not ratings, so only their order can be judged. */
static const char *usual_score(const void *settings) {
    return ((const shoal_als_settings *)settings)->implicit ? "ndcg_at_10" : NULL;
}

const shoal_algorithm shoal_als = {
    .name = "als",
    .summary = "a recommender: low-rank factors of ratings, by alternating least squares",
    .traits = SHOAL_LEARNS_RATINGS | SHOAL_REGRESSES | SHOAL_PREDICTS_ALONE,
    .form = SHOAL_FACTORS,
    .search = {.grid = "rank=8,16,32", .score = usual_score},
    .options = options,
    .settings_bytes = sizeof(shoal_als_settings),
    .fields = fields,
    .model_bytes = sizeof(shoal_als_model),
    .fit = shoal_fit_als,
    .check = check,
    .predict = predict,
};
