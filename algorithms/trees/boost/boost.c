/* Gradient boosting (Friedman, 2001) with second-order steps (Chen and Guestrin, 2016). Each round
 * adds, for each output, a tree whose leaves hold -rate G / (H + l2), where G and H sum the first
 * and second derivatives of its rows' losses. A tree costs under rows x columns x depth. */
#include "algorithms/trees/boost/booster.h"
#include "algorithms/trees/explain/explain.h"
#include "algorithms/trees/model/packed.h"
#include "algorithms/trees/walking/stages.h"
#include "algorithms/votes.h"
#include "mpi/messages.h"

#include <math.h>
#include <string.h>

enum { AUTO = -1, USUAL_LEAVES = 31, USUAL_MIN_LEAF = 20, ROWS_PER_LEAF_ROW = 20 };

typedef shoal_boost_settings settings;

typedef struct boosted {
    shoal_ensemble ensemble;
    int64_t classes; /* from the schema */
} boosted;

static const shoal_option options[] = {
    {SHOAL_OPTION(settings, rounds), .preset = "100", .range = "[1,1000000]",
     .help = "trees to add; with over two classes, for each class"},
    {SHOAL_OPTION(settings, rate), .preset = "0.1", .range = "(0,1]",
     .help = "the share of each tree's step that is taken"},
    {SHOAL_OPTION(settings, depth), .preset = "none", .range = "[1,inf)", .words = "none",
     .help = "the most splits above a leaf"},
    {SHOAL_OPTION(settings, leaves), .preset = "auto", .range = "[2,32768]", .words = "auto",
     .help = "the most leaves in a tree; auto is 31, or all that --depth allows"},
    {SHOAL_OPTION(settings, min_leaf), .preset = "auto", .range = "[1,inf)", .words = "auto",
     .help = "the fewest rows in a leaf; auto is 20, or less under 400 rows"},
    {SHOAL_OPTION(settings, l2), .preset = "1", .range = "[0,1e30]",
     .help = "the penalty on the squares of the leaves' values"},
    {SHOAL_OPTION(settings, sample_rows), .preset = "1", .range = "(0,1]",
     .help = "the share of rows that each round learns from"},
    {SHOAL_OPTION(settings, sample_features), .preset = "1", .range = "(0,1]",
     .help = "the share of columns that each tree may split"},
    {SHOAL_OPTION(settings, patience), .preset = "none", .range = "[1,inf)", .words = "none",
     .help = "stop after this many rounds with no lower loss on --validate, and keep the best"},
    {SHOAL_OPTION(settings, bins), .preset = "255", .range = "[2,255]",
     .help = "the most ranges that a column of numbers is cut into"},
    {0}};

static shoal_status settle_options(const shoal_fitting *fitting) {
    settings *chosen = fitting->settings;
    if (chosen->leaves == AUTO)
        chosen->leaves = chosen->depth < 0 ? USUAL_LEAVES
                                           : shoal_min((int64_t)1 << shoal_min(chosen->depth, 62),
                                                       SHOAL_MOST_BOOSTED_LEAVES);
    if (chosen->min_leaf == AUTO)
        chosen->min_leaf = shoal_min(USUAL_MIN_LEAF,
                                     shoal_max(fitting->table->rows.global / ROWS_PER_LEAF_ROW, 1));
    if (chosen->patience > 0 && !fitting->validation)
        shoal_misuse(fitting->world,
                     "--patience needs rows to watch; add --validate 0.2, or a file");
    return shoal_agree(fitting->world);
}

/* The rounds so far, of which the model is to have the first `kept`. */
typedef struct course {
    shoal_arena *arena;
    shoal_booster *booster;
    int64_t rounds, kept, room;
    shoal_tree *trees;
    double least_loss, *gains; /* as of the last round that is kept */
} course;

static void make_room(course *run) {
    shoal_make_room(run->arena, &run->trees, &run->room, run->rounds + 1,
                    (size_t)run->booster->objective.outputs * sizeof *run->trees);
}

static void list_course(shoal_state *state, void *context) {
    course *run = context;
    shoal_booster *booster = run->booster;
    SHOAL_KEEP(state, "rounds", &run->rounds, 1);
    SHOAL_KEEP(state, "kept", &run->kept, 1);
    SHOAL_KEEP(state, "least_loss", &run->least_loss, 1);
    SHOAL_KEEP(state, "kept_gains", run->gains, booster->shard.columns);
    SHOAL_KEEP(state, "gains", booster->gains, booster->shard.columns);
    shoal_checkpoint_scores(state, &booster->training, "training");
    if (booster->validation.shard)
        shoal_checkpoint_scores(state, &booster->validation, "validation");
    if (shoal_is_restoring(state))
        make_room(run);
    shoal_checkpoint_trees(state, run->arena, run->trees,
                           run->arena->world->rank ? 0 : run->rounds * booster->objective.outputs);
}

static shoal_status add_round(shoal_fitting *fitting, course *run) {
    shoal_booster *booster = run->booster;
    if (run->rounds == run->room) {
        make_room(run);
        TRY(shoal_agree(fitting->world));
    }
    TRY(shoal_boost_round(run->arena, booster, run->rounds,
                          run->trees + run->rounds * booster->objective.outputs));
    shoal_progress(fitting->world, "rounds", ++run->rounds, booster->settings->rounds);
    shoal_measure_rows(&booster->training, &fitting->history, "training");
    const double loss = fitting->validation ? shoal_measure_rows(&booster->validation,
                                                                 &fitting->history, "validation")
                                            : 0;
    if (booster->settings->patience < 0 || run->rounds == 1 || loss < run->least_loss) {
        run->least_loss = loss;
        run->kept = run->rounds;
        memcpy(run->gains, booster->gains, (size_t)booster->shard.columns * sizeof *run->gains);
    }
    return SHOAL_OK;
}

static shoal_status add_rounds(shoal_arena *arena, shoal_fitting *fitting, shoal_booster *booster,
                               shoal_ensemble *model) {
    const settings *chosen = fitting->settings;
    course run = {arena, booster, .gains = SHOAL_NEW(fitting->arena, double, model->columns)};
    const shoal_resumable work = {"boost", list_course, &run};
    TRY(shoal_agree(fitting->world));
    TRY(shoal_resume(fitting->checkpoints, &work, NULL));
    while (run.rounds < chosen->rounds) {
        TRY(add_round(fitting, &run));
        if (run.rounds - run.kept == chosen->patience) {
            shoal_note(fitting->world,
                       "stopped after %" PRId64 " rounds, and kept the best %" PRId64, run.rounds,
                       run.kept);
            break;
        }
        TRY(shoal_offer_checkpoint(fitting->checkpoints, &work));
    }
    shoal_set_importance(model, run.gains);
    model->trees = run.kept * model->outputs;
    shoal_record_add(&fitting->metrics, "rounds", (double)run.kept);
    for (const shoal_series *score = fitting->history.first; score; score = score->next)
        if (strstr(score->name, "training_") == score->name)
            shoal_record_add(&fitting->metrics, score->name, score->values[run.kept - 1]);
    return shoal_keep_trees(fitting->arena, run.trees, model);
}

static shoal_status fit(shoal_fitting *fitting, void *learned) {
    SHOAL_SCRATCH(scratch, fitting->world);
    shoal_ensemble *model = learned;
    shoal_booster booster;
    ((boosted *)learned)->classes = fitting->table->target.categories.count;
    TRY(settle_options(fitting));
    TRY(shoal_start_booster(scratch, fitting, &booster));
    shoal_set_binning(model, &booster.binning);
    model->outputs = booster.objective.outputs;
    model->base = booster.objective.base;
    return add_rounds(scratch, fitting, &booster, model);
}

static shoal_status check(shoal_arena *arena, const shoal_table *shape, void *model) {
    const int64_t classes = ((boosted *)model)->classes = shape->target.categories.count;
    return shoal_check_ensemble(arena->world, model, 0, shoal_boosted_outputs(classes));
}

static void conclude(double *sums, int64_t rows, int64_t classes, int64_t trees,
                     shoal_prediction *prediction) {
    (void)trees;
    for (int64_t row = rows - 1; classes && row >= 0; row--) /* two classes spread out in place */
        prediction->labels[row] = classes == 2 ? shoal_two_shares(sums[row], sums + 2 * row)
                                               : shoal_softmax(sums + row * classes, classes);
    *(classes ? &prediction->probability : &prediction->numbers) = sums;
}

static shoal_status predict(shoal_arena *arena, const void *model, const shoal_table *table,
                            shoal_prediction *prediction) {
    return shoal_predict_by_sums(arena, model, ((const boosted *)model)->classes, conclude, table,
                                 prediction);
}

/* The rows that will be scored are hidden, so that --patience cannot stop by them. */
static shoal_status sweep(shoal_fitting *fitting, const shoal_sweep *candidates) {
    shoal_stage *stages = SHOAL_NEW(fitting->arena, shoal_stage, candidates->count);
    TRY(shoal_agree(fitting->world));
    const int64_t outputs = shoal_boosted_outputs(fitting->table->target.categories.count);
    settings longest = *(const settings *)candidates->settings[0];
    longest.rounds = shoal_stage_rounds(candidates, outputs, stages);
    shoal_fitting growing = *fitting;
    growing.settings = &longest;
    growing.validation = NULL;
    boosted model = {0};
    TRY(fit(&growing, &model));
    return shoal_sweep_stages(fitting, candidates,
                              (shoal_staging){&model.ensemble, stages, .conclude = conclude});
}

const shoal_algorithm shoal_boost = {.name = "boost",
                                     .summary = "gradient-boosted trees, for classes or numbers",
                                     .traits = SHOAL_CLASSIFIES | SHOAL_REGRESSES |
                                               SHOAL_TAKES_GAPS | SHOAL_TAKES_CATEGORIES,
                                     .form = SHOAL_ADDED_TREES,
                                     .step = "round",
                                     .search = {.grid = "leaves=7,31,rounds=50,100,200"},
                                     .options = options,
                                     .settings_bytes = sizeof(settings),
                                     .fields = shoal_ensemble_fields,
                                     .model_bytes = sizeof(boosted),
                                     .fit = fit,
                                     .check = check,
                                     .predict = predict,
                                     .sweep = sweep,
                                     .swept = "rounds",
                                     .explain = shoal_explain_scores};
