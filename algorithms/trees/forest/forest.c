/* Random forests (Breiman, 2001): the mean of trees that each grow on a bootstrap sample, and
 * choose each split among a few random columns. A tree costs about rows x features x its depth. */
#include "algorithms/trees/explain/explain.h"
#include "algorithms/trees/forest/averaged.h"

#include <math.h>

enum { AUTO_FEATURES = -1, SQRT_FEATURES = -2, ALL_FEATURES = -3 };

typedef struct settings {
    shoal_tree_settings tree;
    int64_t trees, features;
} settings;

static const shoal_option options[] = {
    {SHOAL_OPTION(settings, trees), .preset = "100", .range = "[1,1000000]",
     .help = "trees to grow"},
    {SHOAL_OPTION(settings, features), .preset = "auto", .range = "[1,inf)",
     .words = "auto|sqrt|all",
     .help = "columns tried at each split; auto is sqrt for classes and all for numbers"},
    SHOAL_TREE_OPTIONS,
    {0}};

static int64_t count_features(int64_t features, const shoal_table *table) {
    if (features == AUTO_FEATURES)
        features = table->target.categories.count ? SQRT_FEATURES : ALL_FEATURES;
    if (features == SQRT_FEATURES)
        return (int64_t)sqrt((double)table->columns);
    return features == ALL_FEATURES ? table->columns : features;
}

static shoal_status fit(shoal_fitting *fitting, void *model) {
    settings *chosen = fitting->settings;
    chosen->features = count_features(chosen->features, fitting->table);
    if (chosen->features > fitting->table->columns)
        shoal_misuse(fitting->world, "--features %" PRId64 " exceeds the %" PRId64 " columns",
                     chosen->features, fitting->table->columns);
    TRY(shoal_agree(fitting->world));
    const shoal_averaging averaging = {chosen->trees, chosen->features, .is_bagged = true};
    return shoal_fit_averaged(fitting, &chosen->tree, averaging, model);
}

static int64_t trees_of(const void *candidate) {
    return ((const settings *)candidate)->trees;
}

static shoal_status sweep(shoal_fitting *fitting, const shoal_sweep *candidates) {
    return shoal_sweep_averaged(fitting, candidates, trees_of, fit);
}

const shoal_algorithm shoal_forest = {.name = "forest",
                                      .summary = "a random forest, for classes or numbers",
                                      .traits = SHOAL_CLASSIFIES | SHOAL_REGRESSES |
                                                SHOAL_TAKES_GAPS | SHOAL_TAKES_CATEGORIES,
                                      .form = SHOAL_AVERAGED_TREES,
                                      .step = "tree",
                                      .search = {.grid = "min-leaf=1,5"},
                                      .options = options,
                                      .settings_bytes = sizeof(settings),
                                      .fields = shoal_ensemble_fields,
                                      .model_bytes = sizeof(shoal_ensemble),
                                      .fit = fit,
                                      .check = shoal_check_averaged,
                                      .predict = shoal_predict_averaged,
                                      .sweep = sweep,
                                      .swept = "trees|depth|prune",
                                      .explain = shoal_explain_mean};
