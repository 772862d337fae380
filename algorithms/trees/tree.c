/* One decision tree (Breiman and others, 1984), grown on every row with every column tried at
 * each split. It costs about rows x columns x its depth. */
#include "algorithms/trees/averaged.h"
#include "algorithms/trees/explain/explain.h"
#include "algorithms/trees/rules.h"

static const shoal_option options[] = {SHOAL_TREE_OPTIONS, {0}};

static shoal_status fit(shoal_fitting *fitting, void *model) {
    const shoal_averaging alone = {.trees = 1, .features = fitting->table->columns};
    return shoal_fit_averaged(fitting, fitting->settings, alone, model);
}

const shoal_algorithm shoal_decision_tree = {.name = "tree",
                                             .summary = "one decision tree, for classes or numbers",
                                             .traits = SHOAL_CLASSIFIES | SHOAL_REGRESSES |
                                                       SHOAL_TAKES_GAPS | SHOAL_TAKES_CATEGORIES,
                                             .options = options,
                                             .settings_bytes = sizeof(shoal_tree_settings),
                                             .fields = shoal_ensemble_fields,
                                             .model_bytes = sizeof(shoal_ensemble),
                                             .fit = fit,
                                             .check = shoal_check_averaged,
                                             .predict = shoal_predict_averaged,
                                             .explain = shoal_explain_mean,
                                             .list_rules = shoal_list_rules};
