/* Minimises |y - X w - b|^2 + l2 |w|^2 + l1 |w|. direct.c does so in one pass of
 * rows x columns^2 / 2 multiplications, and gradient.c in many of two for each stored value. This
 * file chooses among them and makes the model. */
#include "algorithms/linear/regression/linear.h"

#include "algorithms/columns/names.h"
#include "algorithms/linear/gram.h"
#include "algorithms/linear/regression/direct.h"
#include "algorithms/linear/regression/gradient.h"
#include "algorithms/linear/regression/standard_errors.h"
#include "algorithms/linear/scorer.h"
#include "mpi/messages.h"

#include <math.h>

typedef enum linear_solver { AUTO, NORMAL, QR, SCALAPACK, GRADIENT } linear_solver;

enum {
    MOST_AUTO_ORDER = 4096, /* of a matrix on one rank */
    MOST_ORDER = 8192,
    MOST_AUTO_GRID_ORDER = 16384,
    MOST_CHEAP_ORDER = 256, /* up to here, a sparse row is cheap to take as a dense one */
};

typedef struct linear_settings {
    double l2, l1;
    linear_solver solver;
    int64_t iterations;
    double tolerance;
} linear_settings;

static const shoal_option options[] = {
    {SHOAL_OPTION(linear_settings, l2), .preset = "auto", .words = "auto", .range = "[0,1e100]",
     .help = "the penalty on the squares of the coefficients (ridge); auto is 0, or 10 for counted "
             "words"},
    {SHOAL_OPTION(linear_settings, l1), .preset = "0", .range = "[0,1e100]",
     .help = "the penalty on their sizes, which makes some 0 (lasso)"},
    {SHOAL_OPTION(linear_settings, solver), .preset = "auto",
     .words = "auto|normal|qr|scalapack|gradient", .help = "how to find the coefficients"},
    {SHOAL_OPTION(linear_settings, iterations), .preset = "5000", .range = "[1,1e9]",
     .help = "the most that the gradient solver takes"},
    {SHOAL_OPTION(linear_settings, tolerance), .preset = "1e-7", .range = "[0,1)",
     .help = "it stops when the gradient has fallen to this share"},
    {0}};

static const shoal_field fields[] = {
    SHOAL_AFFINE_FIELDS,
    {SHOAL_VECTOR(shoal_linear_model, standard_errors, columns), .may_be_infinite = true,
     .help = "of the coefficients of an unpenalised fit, or NaN"},
    {SHOAL_SCALAR(shoal_linear_model, intercept_error), .may_be_infinite = true,
     .help = "the same for the intercept"},
    {0}};

static bool is_penalised(const linear_settings *settings) {
    return settings->l1 > 0 || settings->l2 > 0;
}

/* With no penalty, a word that few rows have takes up their whole error. */
static void choose_l2(const shoal_fitting *fitting, linear_settings *settings) {
    static const double FOR_WORDS = 10;
    settings->l2 = shoal_has_words(fitting->table) && settings->l1 == 0 ? FOR_WORDS : 0;
    if (settings->l2 > 0)
        shoal_note(fitting->world, "--l2 is %g, as rare words would overfit", settings->l2);
}

static linear_solver first_choice(const linear_settings *settings, const shoal_table *table) {
    const int64_t columns = table->columns;
    const bool is_wide = columns >= table->rows.global;
    const double products = (double)table->rows.global * (double)columns * (double)columns;
    if (settings->solver != AUTO)
        return settings->solver;
    if (is_wide && (!is_penalised(settings) || columns > MOST_AUTO_ORDER / 4))
        return GRADIENT;
    /* Only a factor gives standard errors, so an unpenalised fit may spend more on it. */
    if (table->is_sparse && columns > MOST_CHEAP_ORDER &&
        products > (is_penalised(settings) ? 1e10 : 2e11))
        return GRADIENT;
    if (columns <= MOST_AUTO_ORDER)
        return NORMAL;
    return settings->l1 == 0 && columns <= MOST_AUTO_GRID_ORDER ? SCALAPACK : GRADIENT;
}

static shoal_status check_choice(shoal_world *world, const linear_settings *settings,
                                 linear_solver solver, const shoal_table *table) {
    if (settings->l1 > 0 && (solver == QR || solver == SCALAPACK))
        shoal_misuse(world, "--l1 needs --solver normal or gradient");
    if ((solver == NORMAL || solver == QR) && table->columns > MOST_ORDER)
        shoal_fail(world, "%" PRId64 " columns are too many for that --solver; use gradient",
                   table->columns);
    return shoal_agree(world);
}

static shoal_status solve(shoal_least_squares *problem, linear_solver *solver,
                          shoal_inverse_factor *factor) {
    const linear_settings *settings = problem->fitting->settings;
    if (*solver == GRADIENT)
        return shoal_descend(problem, settings->iterations, settings->tolerance);
    if (*solver == SCALAPACK)
        return shoal_solve_on_grid(problem);
    if (*solver == NORMAL) {
        bool is_sound = true;
        TRY(shoal_solve_normal(problem, factor, settings->solver == AUTO ? &is_sound : NULL));
        if (is_sound)
            return SHOAL_OK;
        shoal_note(problem->fitting->world, "columns are nearly redundant, so the solver is qr");
        *solver = QR;
    }
    return shoal_solve_by_qr(problem, factor);
}

static void remark_on_columns(const shoal_least_squares *problem) {
    const shoal_table *table = problem->x.table;
    shoal_world *world = problem->fitting->world;
    if (is_penalised(problem->fitting->settings))
        return;
    int64_t constants = 0;
    int64_t unknowns = 1;
    int64_t example = 0;
    for (int64_t column = table->columns - 1; column >= 0; column--) {
        unknowns += !problem->is_left_out[column];
        if (shoal_is_flat(&problem->x, column)) {
            constants++;
            example = column;
        }
    }
    char spare[SHOAL_NUMBER_BYTES];
    const char *name = shoal_column_name(table->column, example, spare);
    if (constants == 1)
        shoal_note(world, "column '%s' is constant, so it is left out", name);
    if (constants > 1)
        shoal_note(world, "%" PRId64 " constant columns are left out, such as '%s'", constants,
                   name);
    if (unknowns > table->rows.global)
        shoal_warn(world,
                   "with more coefficients than rows, many fits are exact; add --l2 or --l1");
}

/* `factor` is NULL where the solver gives none. */
static shoal_status describe(const shoal_least_squares *problem, const shoal_inverse_factor *factor,
                             shoal_linear_model *model) {
    shoal_fitting *fitting = problem->fitting;
    const bool is_plain = !is_penalised(fitting->settings);
    model->columns = model->affine.columns;
    model->standard_errors = SHOAL_NEW(fitting->arena, double, model->columns);
    TRY(shoal_agree(fitting->world));
    if (is_plain)
        shoal_centre_categories(problem, model->affine.slopes);
    shoal_affine_publish(&model->affine, fitting->schema);

    const double squares = problem->residual_squares;
    const double variance = is_plain ? shoal_noise_variance(problem) : (double)NAN;
    shoal_record_add(&fitting->metrics, "training_rmse", sqrt(squares / problem->x.weight));
    shoal_record_add(&fitting->metrics, "training_r2",
                     problem->target_squares > 0 ? 1 - squares / problem->target_squares : 1);
    if (!isnan(variance))
        shoal_record_add(&fitting->metrics, "residual_deviation", sqrt(variance));
    if (factor && !isnan(variance))
        return shoal_standard_errors(problem, factor, variance, model->standard_errors,
                                     &model->intercept_error);
    model->intercept_error = (double)NAN;
    for (int64_t column = 0; column < model->columns; column++)
        model->standard_errors[column] = (double)NAN;
    return shoal_agree(fitting->world);
}

static shoal_status fit(shoal_fitting *fitting, void *learned) {
    SHOAL_SCRATCH(scratch, fitting->world);
    shoal_linear_model *model = learned;
    linear_settings *settings = fitting->settings;
    const int64_t columns = fitting->table->columns;
    if (settings->l2 < 0)
        choose_l2(fitting, settings);
    linear_solver solver = first_choice(settings, fitting->table);
    TRY(check_choice(fitting->world, settings, solver, fitting->table));

    shoal_least_squares problem = {fitting, settings->l1, settings->l2, .affine = &model->affine};
    const shoal_type precision = settings->l1 > 0 ? SHOAL_FLOAT64 : SHOAL_FLOAT32;
    TRY(shoal_centre_target(&problem));
    TRY(shoal_centre_while_reading(scratch, fitting, solver == NORMAL ? &precision : NULL,
                                   &problem.x));
    if (fitting->wants_profile)
        return SHOAL_OK;
    TRY(shoal_affine_new(fitting->arena, 1, columns, &model->affine));
    const bool has_factor = (solver == NORMAL || solver == QR) && settings->l1 == 0;
    shoal_inverse_factor factor = shoal_inverse_factor_new(scratch, has_factor ? columns : 0);
    TRY(shoal_pose(scratch, &problem));
    TRY(solve(&problem, &solver, &factor));
    settings->solver = solver;
    remark_on_columns(&problem);
    return describe(&problem, has_factor ? &factor : NULL, model);
}

static shoal_status check(shoal_arena *arena, const shoal_table *shape, void *model) {
    (void)shape;
    return shoal_affine_check(arena->world, model, 1);
}

static shoal_status predict(shoal_arena *arena, const void *model, const shoal_table *table,
                            shoal_prediction *prediction) {
    return shoal_affine_scores(arena, model, table, &prediction->numbers);
}

const shoal_algorithm shoal_linear = {.name = "linear",
                                      .summary = "least squares, ridge, lasso and elastic net",
                                      .traits =
                                          SHOAL_REGRESSES | SHOAL_READS_ONCE | SHOAL_PREDICTS_ALONE,
                                      .form = SHOAL_AFFINE,
                                      .search = {.grid = "l2=0,0.1..1000:x10"},
                                      .options = options,
                                      .settings_bytes = sizeof(linear_settings),
                                      .fields = fields,
                                      .model_bytes = sizeof(shoal_linear_model),
                                      .fit = fit,
                                      .check = check,
                                      .predict = predict};
