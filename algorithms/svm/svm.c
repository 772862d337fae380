/* Support vector machines for classes (Cortes and Vapnik, 1995) and numbers (Vapnik, 1995). They
 * cost about rows x support vectors x columns, or with the linear kernel some passes over the
 * cells. */
#include "algorithms/svm/linear/linear.h"
#include "mpi/exact_sum.h"
#include "mpi/isa.h"

#include <float.h>
#include <math.h>

enum { MOST_CLASSES = 1000 };

#define OPTION(name) SHOAL_OPTION(shoal_svm_settings, name)
static const shoal_option options[] = {
    {OPTION(kernel), .preset = "rbf", .words = "rbf|polynomial|linear",
     .help = "exp(-gamma |x - y|^2), (gamma x.y + offset)^degree, or x.y"},
    {OPTION(cost), .preset = "auto", .words = "auto", .range = "(0,1e12]",
     .help = "the price of an error; auto is 1, or for numbers the power of ten nearest their "
             "deviation"},
    {OPTION(gamma), .preset = "auto", .words = "auto", .range = "(0,inf)",
     .help = "the kernel's scale; auto is 1 / (columns x variance)"},
    {OPTION(degree), .preset = "3", .range = "[1,32]", .help = "of the polynomial kernel"},
    {OPTION(offset), .preset = "0", .range = "[-1e12,1e12]", .help = "of the polynomial kernel"},
    {OPTION(epsilon), .preset = "auto", .words = "auto", .range = "[0,inf)",
     .help = "for numbers, the largest error that costs nothing; auto is a tenth of that power"},
    {OPTION(cache), .preset = "256", .range = "[0,1e7]",
     .help = "MiB of kernel values that each rank may keep; it changes only the speed"},
    {0}};

static const shoal_field fields[] = {
    SHOAL_AFFINE_FIELDS,
    {SHOAL_SCALAR(shoal_svm_model, kernel), .help = "0 is RBF, 1 polynomial and 2 linear"},
    {SHOAL_SCALAR(shoal_svm_model, gamma), .help = "the kernel's scale"},
    {SHOAL_SCALAR(shoal_svm_model, offset), .help = "of the polynomial kernel"},
    {SHOAL_SCALAR(shoal_svm_model, degree), .help = "of the polynomial kernel"},
    {SHOAL_VECTOR(shoal_svm_model, intercepts, machines),
     .help = "one for numbers, or for each pair of classes"},
    {SHOAL_VECTOR(shoal_svm_model, support_rows, vectors),
     .help = "each vector's training row, from 0"},
    {SHOAL_MATRIX(shoal_svm_model, support_vectors, narrow_vectors, columns),
     .help = "the scaled rows, if they are dense float32"},
    {SHOAL_MATRIX(shoal_svm_model, support_vectors_float64, wide_vectors, columns),
     .help = "the same, if they are dense float64"},
    {SHOAL_VECTOR(shoal_svm_model, sparse_starts, sparse_bounds),
     .help = "if they are sparse, where each begins, and the last ends"},
    {SHOAL_VECTOR(shoal_svm_model, sparse_indices, sparse_cells), .help = "their cells' columns"},
    {SHOAL_VECTOR(shoal_svm_model, sparse_values, sparse_cells), .help = "their cells' values"},
    {SHOAL_VECTOR(shoal_svm_model, term_vectors, terms), .help = "each term's support vector"},
    {SHOAL_VECTOR(shoal_svm_model, term_machines, terms), .help = "each term's machine"},
    {SHOAL_VECTOR(shoal_svm_model, term_coefficients, terms),
     .help = "each term's signed dual coefficient"},
    {0}};

/* The variance is that of all the cells together. */
static double default_gamma(const shoal_table *table) {
    double mean = 0, spread = 0;
    for (int64_t column = 0; column < table->columns; column++)
        mean += table->profile[column].mean / (double)table->columns;
    for (int64_t column = 0; column < table->columns; column++) {
        const shoal_profile *profile = &table->profile[column];
        spread += profile->variance + (profile->mean - mean) * (profile->mean - mean);
    }
    return spread >= DBL_MIN ? 1 / spread : 1;
}

/* The weighted mean of the targets' distances from `centre`, raised to the first or second power.
 */
static double target_moment(shoal_world *world, const shoal_table *table, double centre,
                            bool is_squared) {
    shoal_exact_sum sums[2] = {0};
    for (int64_t row = 0; row < table->rows.local; row++) {
        const double offset = table->numbers[row] - centre;
        shoal_exact_add(&sums[0], shoal_weight(table, row) * offset * (is_squared ? offset : 1));
        shoal_exact_add(&sums[1], shoal_weight(table, row));
    }
    double totals[2];
    shoal_exact_totals(world, sums, 2, totals);
    return totals[0] / totals[1];
}

/* Scaling the target, the cost and epsilon together scales the solution, so the customary 1 and 0.1
 * follow the target's unit. A power of ten leaves them as they are for a target of about 1. */
static double target_unit(shoal_world *world, const shoal_table *table) {
    if (table->target.categories.count)
        return 1;
    const double variance =
        target_moment(world, table, target_moment(world, table, 0, false), true);
    double unit = variance > 0 ? pow(10, round(log10(variance) / 2)) : 1;
    shoal_share_rounding(world, &unit, 1);
    return unit;
}

/* Settles the automatic options, and gives the model its kernel, origin and sizes. */
static shoal_status outline(const shoal_fitting *fitting, shoal_svm_settings *settings,
                            shoal_svm_model *model) {
    const shoal_table *table = fitting->table;
    const int64_t classes = table->target.categories.count;
    const double unit = target_unit(fitting->world, table);
    settings->cost = settings->cost < 0 ? unit : settings->cost;
    settings->epsilon = settings->epsilon < 0 ? unit / 10 : settings->epsilon;
    if (settings->gamma < 0)
        settings->gamma = default_gamma(table);
    if (settings->gamma == 0)
        shoal_fail(fitting->world, "the columns' variance overflowed; rescale the largest values");
    if (classes > MOST_CLASSES || table->rows.global > INT32_MAX - SHOAL_STRIP)
        shoal_fail(fitting->world, "svm takes at most %d classes and 2 billion rows", MOST_CLASSES);
    TRY(shoal_agree(fitting->world));
    const int64_t machines = shoal_svm_machines(classes);
    const int64_t linear = settings->kernel == SHOAL_LINEAR ? machines : 0;
    shoal_affine affine;
    TRY(shoal_affine_new(fitting->arena, linear, table->columns, &affine));

    /* Moving the origin changes no RBF value, and only the intercept of a linear machine. */
    const bool is_polynomial = settings->kernel == SHOAL_POLYNOMIAL;
    for (int64_t column = 0; !is_polynomial && !table->is_sparse && column < table->columns;
         column++)
        affine.origin[column] = table->profile[column].mean;
    *model = (shoal_svm_model){.columns = table->columns,
                               .classes = classes,
                               .machines = machines - linear,
                               .kernel = (int32_t)settings->kernel,
                               .gamma = settings->kernel == SHOAL_LINEAR ? 1 : settings->gamma,
                               .offset = is_polynomial ? settings->offset : 0,
                               .degree = is_polynomial ? settings->degree : 1,
                               .affine = affine};
    return SHOAL_OK;
}

shoal_status shoal_fit_svms(shoal_fitting *fitting, void *const *settings, shoal_svm_model *models,
                            int64_t count) {
    for (int64_t i = 0; i < count; i++)
        TRY(outline(fitting, settings[i], &models[i]));
    if (models->kernel != SHOAL_LINEAR)
        return shoal_train_machines(fitting, settings, models, count);
    for (int64_t i = 0; i < count; i++) {
        fitting->settings = settings[i];
        TRY(shoal_train_linear_machines(fitting, &models[i]));
    }
    return SHOAL_OK;
}

static shoal_status fit(shoal_fitting *fitting, void *model) {
    return shoal_fit_svms(fitting, &fitting->settings, model, 1);
}

const shoal_algorithm shoal_svm = {.name = "svm",
                                   .summary = "a support vector machine, for classes or numbers",
                                   .traits =
                                       SHOAL_CLASSIFIES | SHOAL_REGRESSES | SHOAL_WANTS_STANDARD,
                                   .form = SHOAL_PAIRWISE_AFFINE,
                                   .search = {.grid = "cost=0.1,1,10",
                                              .grid_for_numbers = "cost=auto",
                                              .most_rows = 20000,
                                              .most_sparse_rows = 20000},
                                   .options = options,
                                   .settings_bytes = sizeof(shoal_svm_settings),
                                   .fields = fields,
                                   .model_bytes = sizeof(shoal_svm_model),
                                   .fit = fit,
                                   .check = shoal_check_svm,
                                   .predict = shoal_predict_svm,
                                   .sweep = shoal_sweep_svm,
                                   .swept = "cost|epsilon"};
