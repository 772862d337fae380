/* Maximises the variance of the rows along `components` orthonormal directions, which are the
 * leading eigenvectors of X'X for the centred table X. solvers.c finds them, in one pass of
 * rows x columns^2 / 2 multiplications or in a few that total about 6 rows x columns x components.
 * This file turns them into a model. */
#include "algorithms/linear/pca/pca.h"

#include "algorithms/linear/gram.h"
#include "algorithms/linear/pca/solvers.h"
#include "mpi/exact_sum.h"
#include "mpi/spill.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct pca_settings {
    double components;
    bool whiten;
    shoal_pca_solver solver;
} pca_settings;

static const shoal_option options[] = {
    {SHOAL_OPTION(pca_settings, components), .preset = "0.95", .range = "(0,inf)",
     .help = "how many to keep; below 1, the share of the variance to keep"},
    {SHOAL_OPTION(pca_settings, whiten), .help = "scale each projection to a variance of 1"},
    {SHOAL_OPTION(pca_settings, solver), .preset = "auto",
     .words = "auto|exact|scalapack|randomized", .help = "how to find the components"},
    {0}};

static const shoal_field fields[] = {
    {SHOAL_MATRIX(shoal_pca_model, components, rank, columns),
     .help = "one direction per row, with its largest loading positive"},
    {SHOAL_VECTOR(shoal_pca_model, variance, rank), .help = "along each component"},
    {SHOAL_VECTOR(shoal_pca_model, share, rank), .help = "each component's share of all variance"},
    {SHOAL_VECTOR(shoal_pca_model, scale, rank), .help = "what each projection is multiplied by"},
    {SHOAL_VECTOR(shoal_pca_model, mean, columns), .help = "subtracted before projecting"},
    {0}};

static void check_components(shoal_world *world, double components, const shoal_table *table) {
    if (components > 1 && components != floor(components))
        shoal_misuse(world, "--components takes a whole number or a share below 1, not %g",
                     components);
    if (components > (double)table->columns)
        shoal_fail(world, "--components %g exceeds the %" PRId64 " columns", components,
                   table->columns);
    if (components > (double)table->rows.global)
        shoal_fail(world, "--components %g exceeds the %" PRId64 " rows", components,
                   table->rows.global);
}

/* What turns sums of squares into unbiased variances. Whole weights count repeats of a row; others
 * give only its relative importance. */
static double degrees_of_freedom(shoal_world *world, const shoal_centred *x) {
    const double *weights = x->table->weights;
    shoal_exact_sum squares = {0};
    int64_t fractions = 0;
    for (int64_t row = 0; weights && row < x->table->rows.local; row++) {
        shoal_reach_row(world, row);
        shoal_exact_add(&squares, weights[row] * (weights[row] / x->weight));
        fractions += weights[row] != floor(weights[row]);
    }
    const double typical_weight = shoal_exact_total(world, &squares);
    const double degrees = x->weight - (shoal_total(world, fractions) ? typical_weight : 1);
    return degrees > 0 ? degrees : x->weight;
}

/* Makes the largest loading positive. Of those that differ only by rounding the first is made the
 * largest, so that every solver gives one sign. */
static void orient(double *vector, int64_t columns) {
    double largest = 0;
    for (int64_t column = 0; column < columns; column++)
        largest = fabs(vector[column]) > largest ? fabs(vector[column]) : largest;
    int64_t first = 0;
    while (fabs(vector[first]) < largest * (1 - 1e-12))
        first++;
    const double sign = copysign(1, vector[first]);
    for (int64_t column = 0; column < columns; column++)
        vector[column] *= sign;
    vector[first] = largest;
}

/* The variance along `vector` that storing the values in the table's type could cause by itself. */
static double rounding_variance(const shoal_table *table, const double *vector) {
    const double epsilon = table->type == SHOAL_FLOAT32 ? (double)FLT_EPSILON : DBL_EPSILON;
    double variance = 0;
    for (int64_t column = 0; column < table->columns; column++) {
        const shoal_profile *profile = &table->profile[column];
        const double error = epsilon / 2 * fmax(-profile->least, profile->greatest);
        if (profile->least < profile->greatest)
            variance += pow(error * vector[column], 2);
    }
    return variance;
}

static shoal_status describe(shoal_fitting *fitting, const shoal_centred *x,
                             const shoal_eigenpairs *pairs, shoal_pca_model *model) {
    shoal_world *world = fitting->world;
    const pca_settings *settings = fitting->settings;
    const int64_t columns = pairs->order;
    *model = (shoal_pca_model){.rank = pairs->count, .columns = columns};
    model->components = SHOAL_NEW(fitting->arena, double, model->rank *columns);
    model->variance = SHOAL_NEW(fitting->arena, double, model->rank);
    model->share = SHOAL_NEW(fitting->arena, double, model->rank);
    model->scale = SHOAL_NEW(fitting->arena, double, model->rank);
    model->mean = SHOAL_NEW(fitting->arena, double, columns);
    TRY(shoal_agree(world));
    const size_t row_bytes = (size_t)columns * sizeof(double);
    memcpy(model->mean, x->mean, row_bytes);
    if (pairs->vectors)
        memcpy(model->components, pairs->vectors, (size_t)model->rank * row_bytes);
    shoal_broadcast(world, model->components, (size_t)model->rank * row_bytes, 0);

    const double degrees = degrees_of_freedom(world, x);
    const double trace = shoal_centred_trace(x);
    double explained = 0;
    for (int64_t i = 0; i < model->rank; i++) {
        double *vector = model->components + i * columns;
        orient(vector, columns);
        model->variance[i] = pairs->values[i] / degrees;
        model->share[i] = trace > 0 ? pairs->values[i] / trace : 0;
        if (!settings->whiten)
            model->scale[i] = 1;
        else if (model->variance[i] > rounding_variance(fitting->table, vector))
            model->scale[i] = 1 / sqrt(model->variance[i]);
        explained += pairs->values[i];
    }
    shoal_pca_record(&fitting->metrics, explained, trace, x->weight);
    return shoal_agree(world);
}

static shoal_status fit(shoal_fitting *fitting, void *model) {
    SHOAL_SCRATCH(scratch, fitting->world);
    pca_settings *settings = fitting->settings;
    check_components(fitting->world, settings->components, fitting->table);
    TRY(shoal_agree(fitting->world));
    shoal_pca_problem problem = {.components = settings->components,
                                 .solver = settings->solver,
                                 .seed = fitting->seed,
                                 .checkpoints = fitting->checkpoints};
    const bool wants_gram = shoal_pca_starts_with_gram(fitting->world, &problem, fitting->table);
    TRY(shoal_centre_while_reading(scratch, fitting, wants_gram ? &fitting->table->type : NULL,
                                   &problem.x));
    if (fitting->wants_profile)
        return SHOAL_OK;
    shoal_eigenpairs pairs;
    TRY(shoal_pca_solve(scratch, &problem, &pairs));
    settings->solver = problem.solver;
    return describe(fitting, &problem.x, &pairs, model);
}

shoal_status shoal_pca_leading(shoal_arena *arena, const shoal_table *table, int64_t count,
                               uint64_t seed, shoal_pca_model *model) {
    enum { MOST_AUTO_COLUMNS = 1024 }; /* beyond which the choice could be ScaLAPACK */
    shoal_world *world = arena->world;
    pca_settings settings = {
        .components = (double)shoal_min(count, shoal_min(table->columns, table->rows.global)),
        .solver = table->columns > MOST_AUTO_COLUMNS ? SHOAL_PCA_RANDOMIZED : SHOAL_PCA_AUTO};
    shoal_fitting fitting = {
        &shoal_pca, world, arena, &settings, seed, table, .metrics.arena = arena};
    const struct shoal_listener *listener = world->listener;
    world->listener = NULL;
    const shoal_status status = fit(&fitting, model);
    world->listener = listener;
    return status;
}

const shoal_algorithm shoal_pca = {.name = "pca",
                                   .summary = "principal components: the directions that vary most",
                                   .traits = SHOAL_READS_ONCE | SHOAL_PREDICTS_ALONE,
                                   .form = SHOAL_COMPONENTS,
                                   .options = options,
                                   .settings_bytes = sizeof(pca_settings),
                                   .fields = fields,
                                   .model_bytes = sizeof(shoal_pca_model),
                                   .fit = fit,
                                   .predict = shoal_pca_project,
                                   .score = shoal_pca_score};
