/* One decision tree (Breiman and others, 1984), grown on every row with every column tried at
 * each split. It costs about rows x columns x its depth. */
#include "algorithms/trees/explain/explain.h"
#include "algorithms/trees/forest/averaged.h"
#include "algorithms/trees/model/prune.h"
#include "algorithms/trees/model/rules.h"
#include "algorithms/trees/single/trunk.h"

enum { LEAST_WIDE_COLUMNS = 512 };

static const shoal_option options[] = {SHOAL_TREE_OPTIONS, {0}};

/* Rank 0 has the tree, and so prunes it and finds each column's gain. */
static shoal_status fit_from_shards(shoal_fitting *fitting, shoal_tree_settings *settings,
                                    shoal_ensemble *model) {
    shoal_world *world = fitting->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_table *table = fitting->table;
    double *gains = SHOAL_NEW(fitting->arena, double, table->columns);
    shoal_growth growth;
    TRY(shoal_settle_growth(world, table, settings, &growth));
    shoal_binning binning;
    shoal_tree tree;
    TRY(shoal_grow_from_shards(fitting->arena, table, settings->bins, growth, &binning, scratch,
                               &tree));
    if (world->rank == 0)
        tree = shoal_prune_tree(scratch, &tree, growth.criterion, settings->prune, table->columns,
                                gains);
    TRY(shoal_agree(world));
    shoal_broadcast(world, gains, (size_t)table->columns * sizeof *gains, 0);
    *model = (shoal_ensemble){.trees = 1, .leaf_classes = table->target.categories.count};
    shoal_set_binning(model, &binning);
    shoal_set_importance(model, gains);
    return shoal_keep_trees(fitting->arena, &tree, model);
}

/* Such a table's bins, a byte each, take less room than one histogram would. */
static bool is_short_and_wide(const shoal_table *table) {
    return !table->is_sparse && table->rows.global <= SHOAL_BINS * (int64_t)sizeof(uint64_t) &&
           table->columns >= LEAST_WIDE_COLUMNS;
}

/* Exact thresholds need a node's values in one place, so such a tree grows as a forest's do. */
static shoal_status fit(shoal_fitting *fitting, void *model) {
    shoal_tree_settings *settings = fitting->settings;
    const shoal_averaging alone = {.trees = 1, .features = fitting->table->columns};
    return settings->bins == SHOAL_EXACT_BINS || is_short_and_wide(fitting->table)
               ? shoal_fit_averaged(fitting, settings, alone, model)
               : fit_from_shards(fitting, settings, model);
}

static int64_t one_tree(const void *settings) {
    (void)settings;
    return 1;
}

static shoal_status sweep(shoal_fitting *fitting, const shoal_sweep *candidates) {
    return shoal_sweep_averaged(fitting, candidates, one_tree, fit);
}

const shoal_algorithm shoal_decision_tree = {.name = "tree",
                                             .summary = "one decision tree, for classes or numbers",
                                             .traits = SHOAL_CLASSIFIES | SHOAL_REGRESSES |
                                                       SHOAL_TAKES_GAPS | SHOAL_TAKES_CATEGORIES |
                                                       SHOAL_PREDICTS_ALONE,
                                             .form = SHOAL_AVERAGED_TREES,
                                             .search = {.grid = "depth=2,3,4,6,8,12,16,none"},
                                             .options = options,
                                             .settings_bytes = sizeof(shoal_tree_settings),
                                             .fields = shoal_ensemble_fields,
                                             .model_bytes = sizeof(shoal_ensemble),
                                             .fit = fit,
                                             .check = shoal_check_averaged,
                                             .predict = shoal_predict_averaged,
                                             .sweep = sweep,
                                             .swept = "depth|prune",
                                             .explain = shoal_explain_mean,
                                             .list_rules = shoal_list_rules};
