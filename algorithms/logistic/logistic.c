/* Logistic and softmax regression: minimises the sum of cross-entropies + l2 |W|^2 / 2 + l1 |W|_1.
 * An iteration costs about one pass, of stored values x outputs. */
#include "algorithms/logistic/logistic.h"

#include "algorithms/columns/profile.h"
#include "algorithms/columns/weights.h"
#include "algorithms/linear/scorer.h"
#include "algorithms/logistic/outliers.h"
#include "algorithms/logistic/solver.h"
#include "algorithms/votes.h"
#include "mpi/isa.h"
#include "mpi/messages.h"

#include <math.h>

enum { SMALL_JOB = 1 << 23, MOST_COEFFICIENTS = 1 << 28 };

typedef struct settings {
    double l2, l1;
    int64_t iterations;
    double tolerance;
} settings;

static const shoal_option options[] = {
    {SHOAL_OPTION(settings, l2), .preset = "1", .range = "[0,inf)",
     .help = "the penalty on half the coefficients' squares"},
    {SHOAL_OPTION(settings, l1), .preset = "0", .range = "[0,inf)",
     .help = "the penalty on their magnitudes, which sets some to 0"},
    {SHOAL_OPTION(settings, iterations), .preset = "1000", .range = "[1,inf)",
     .help = "the most steps to take"},
    {SHOAL_OPTION(settings, tolerance), .preset = "auto", .words = "auto", .range = "[0,1)",
     .help = "stop when a step would gain less than this share; auto is 1e-6, or 1e-11 if small"},
    {0}};

static const shoal_field fields[] = {SHOAL_AFFINE_FIELDS,
                                     {.name = "odds_ratios",
                                      .offset = offsetof(shoal_logistic_model, odds_ratios),
                                      .kind = SHOAL_WHOLE_FIELD,
                                      .type = SHOAL_FLOAT64,
                                      SHOAL_EXTENT_(0, shoal_affine, outputs),
                                      SHOAL_EXTENT_(1, shoal_affine, columns),
                                      .may_be_infinite = true,
                                      .is_per_column = true,
                                      .help = "what one unit of a column multiplies the odds by"},
                                     {0}};

static int64_t outputs_for(const shoal_table *table) {
    const int64_t classes = table->target.categories.count;
    return classes > 2 ? classes : 1;
}

static void read_point(const shoal_logistic_solver *solver, shoal_affine *affine) {
    const shoal_design *design = solver->objective->design;
    const int64_t outputs = affine->outputs, columns = affine->columns;
    for (int64_t column = 0; column < columns; column++)
        affine->origin[column] = shoal_design_origin(design->table, column);
    for (int64_t output = 0; output < outputs; output++) {
        const double *point = solver->point + output * (columns + 1);
        for (int64_t column = 0; column < columns; column++)
            affine->slopes[output * columns + column] = point[column] * design->per_unit[column];
        affine->level[output] = point[columns];
    }
}

/* Softmax leaves a constant free. It is chosen so that the intercepts add up to 0. */
static void publish(const shoal_fitting *fitting, shoal_logistic_model *model) {
    shoal_affine *affine = &model->affine;
    shoal_affine_publish(affine, fitting->schema);
    double mean = 0;
    for (int64_t output = 0; affine->outputs > 1 && output < affine->outputs; output++)
        mean += affine->intercept[output] / (double)affine->outputs;
    for (int64_t output = 0; output < affine->outputs; output++) {
        affine->intercept[output] -= mean;
        affine->level[output] -= mean;
    }
    for (int64_t i = 0; i < affine->outputs * affine->columns; i++)
        model->odds_ratios[i] = exp(affine->coefficients[i]);
    shoal_share_rounding(fitting->world, model->odds_ratios, affine->outputs * affine->columns);
}

/* A loss below this shows that every row is on its own class's side. */
static double separating_loss(shoal_world *world, const shoal_design *design) {
    float least = 1;
    for (int64_t row = 0; design->weights && row < design->rows.count; row++)
        if (design->weights[row] > 0)
            least = fminf(least, design->weights[row]);
    SHOAL_ALLREDUCE(world, &least, 1, SHOAL_LEAST);
    return (double)least / 100;
}

static shoal_status iterate(shoal_fitting *fitting, shoal_logistic_solver *solver,
                            shoal_logistic_model *model) {
    const settings *given = fitting->settings;
    const shoal_design *design = solver->objective->design;
    const double separating =
        given->l2 == 0 && given->l1 == 0 ? separating_loss(fitting->world, design) : 0;
    const shoal_resumable work = {"logistic", shoal_list_logistic_solver, solver};
    bool was_restored;
    TRY(shoal_resume(fitting->checkpoints, &work, &was_restored));
    if (was_restored)
        TRY(shoal_logistic_recover(solver));
    for (int64_t done = solver->steps + 1;; done++) {
        bool has_moved;
        TRY(shoal_logistic_step(solver, &has_moved));
        shoal_record_add(&fitting->history, "objective", solver->value * design->mean_weight);
        if (fitting->validation)
            read_point(solver, &model->affine);
        TRY(shoal_end_iteration(fitting, model, done, given->iterations));
        if (solver->value < separating) {
            shoal_warn(fitting->world,
                       "the classes are separable, so without a penalty there is no optimum and "
                       "the coefficients' size is arbitrary; give --l2");
            return SHOAL_OK;
        }
        if (!has_moved && solver->fall > 1e-4 * fmax(solver->value, 1))
            shoal_warn(fitting->world, "logistic did not converge, as rounding hides any further "
                                       "gain; raise --l2 or tame outliers with --scale log1p");
        if (!has_moved ||
            (given->tolerance > 0 && shoal_logistic_has_converged(solver, given->tolerance)))
            return SHOAL_OK;
        if (done == given->iterations) {
            if (given->tolerance > 0)
                shoal_warn(fitting->world,
                           "logistic did not converge in %" PRId64
                           " iterations; raise --iterations or --l2",
                           done);
            return SHOAL_OK;
        }
        TRY(shoal_offer_checkpoint(fitting->checkpoints, &work));
    }
}

/* Their values would otherwise set the solver's units, and could drown the rows that count. */
static shoal_status drop_weightless_rows(shoal_arena *arena, shoal_table *table) {
    const shoal_table all = *table;
    if (shoal_rows_with_weight(arena->world, &all) == all.rows.global)
        return SHOAL_OK;
    SHOAL_SCRATCH(scratch, arena->world);
    bool *has_weight = SHOAL_NEW(scratch, bool, all.rows.local);
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < all.rows.local; row++)
        has_weight[row] = shoal_weight(&all, row) > 0;
    TRY(shoal_table_select(arena, &all, has_weight, table));
    return shoal_profile_table(arena, table);
}

static shoal_status fit(shoal_fitting *fitting, void *learned) {
    SHOAL_SCRATCH(scratch, fitting->world);
    settings *given = fitting->settings;
    shoal_table counted = *fitting->table;
    TRY(drop_weightless_rows(scratch, &counted));
    const shoal_table *table = &counted;
    shoal_logistic_model *model = learned;
    const int64_t outputs = outputs_for(table), columns = table->columns;
    if (outputs * columns > MOST_COEFFICIENTS)
        shoal_fail(fitting->world, "logistic takes at most %d classes x columns",
                   MOST_COEFFICIENTS);
    TRY(shoal_agree(fitting->world));
    if (given->tolerance < 0)
        given->tolerance = table->rows.global < SMALL_JOB / (outputs * columns) ? 1e-11 : 1e-6;
    model->odds_ratios = SHOAL_NEW(fitting->arena, double, outputs *columns);
    TRY(shoal_affine_new(fitting->arena, outputs, columns, &model->affine));

    shoal_design design;
    TRY(shoal_design_new(scratch, table, given->l2, &design));
    shoal_objective objective = {&design, outputs, .width = columns + 1,
                                 .curved = shoal_hessian_blocks(table, outputs)};
    TRY(shoal_look_for_outliers(fitting->world, table, given->l2 / design.mean_weight,
                                &objective.has_outliers));
    TRY(shoal_objective_start(scratch, given->l2, given->l1, &objective));
    TRY(shoal_prior_scores(fitting->world, design.table, model->affine.level));
    shoal_logistic_solver solver;
    TRY(shoal_logistic_start(scratch, &objective, model->affine.level, given->l1 > 0, fitting->seed,
                             &solver));
    TRY(iterate(fitting, &solver, model));
    read_point(&solver, &model->affine);
    shoal_record_add(&fitting->metrics, "objective", solver.value * design.mean_weight);
    shoal_arena_clear(scratch);
    publish(fitting, model);
    return SHOAL_OK;
}

static shoal_status check(shoal_arena *arena, const shoal_table *shape, void *learned) {
    return shoal_affine_check(arena->world, learned, outputs_for(shape));
}

static shoal_status predict(shoal_arena *arena, const void *learned, const shoal_table *table,
                            shoal_prediction *prediction) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_affine *affine = learned;
    const int64_t rows = table->rows.local, classes = shoal_max(2, affine->outputs);
    shoal_scorer *scorer = shoal_scorer_new(scratch, affine, table);
    double *log_odds = SHOAL_NEW(scratch, double, table->rows.block);
    double *shares = prediction->probability = SHOAL_NEW(arena, double, rows *classes);
    prediction->labels = SHOAL_NEW(arena, int32_t, rows);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < rows; first += table->rows.block) {
        const int64_t count = shoal_score_block(scorer, first, classes == 2 ? log_odds : shares);
        for (int64_t row = 0; row < count; row++, shares += classes)
            prediction->labels[first + row] = classes == 2 ? shoal_two_shares(log_odds[row], shares)
                                                           : shoal_softmax(shares, classes);
    }
    return shoal_agree(arena->world);
}

const shoal_algorithm shoal_logistic = {.name = "logistic",
                                        .summary = "logistic or softmax regression, for classes",
                                        .traits = SHOAL_CLASSIFIES | SHOAL_WANTS_STANDARD |
                                                  SHOAL_PREDICTS_ALONE,
                                        .form = SHOAL_AFFINE,
                                        .search = {.grid = "l2=0.1..100:x10"},
                                        .options = options,
                                        .settings_bytes = sizeof(settings),
                                        .fields = fields,
                                        .model_bytes = sizeof(shoal_logistic_model),
                                        .fit = fit,
                                        .check = check,
                                        .predict = predict};
