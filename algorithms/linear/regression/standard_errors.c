/* The slopes' covariance is variance T T'. Any linear function of the slopes therefore has as its
 * error the length of that function's values over T's columns. */
#include "algorithms/linear/regression/standard_errors.h"

#include "algorithms/columns/categorise.h"
#include "algorithms/columns/schema.h"
#include "mpi/collectives.h"

#include <math.h>

/* Whole weights count repeats of a row; others give only its relative precision. */
double shoal_noise_variance(const shoal_least_squares *problem) {
    shoal_world *world = problem->fitting->world;
    const shoal_table *table = problem->x.table;
    double freedom = problem->x.weight;
    if (!shoal_are_whole(world, table->weights, table->weights ? table->rows.local : 0)) {
        int64_t counted = 0;
        for (int64_t row = 0; row < table->rows.local; row++)
            counted += shoal_weight(table, row) > 0;
        freedom = (double)shoal_total(world, counted);
    }
    for (int64_t column = 0; column < table->columns; column++)
        freedom -= !problem->is_left_out[column];
    return freedom > 1 ? problem->residual_squares / (freedom - 1) : (double)NAN;
}

shoal_status shoal_standard_errors(const shoal_least_squares *problem,
                                   const shoal_inverse_factor *factor, double variance,
                                   double *errors, double *intercept_error) {
    shoal_world *world = problem->fitting->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_affine unit;
    TRY(shoal_affine_new(scratch, 1, factor->columns, &unit));
    unit.origin = problem->x.mean;
    double intercept_squares = 1 / problem->x.weight;
    for (int64_t place = 0; place < factor->rank; place++) {
        shoal_factor_column(factor, place, unit.slopes);
        shoal_centre_categories(problem, unit.slopes);
        shoal_affine_publish(&unit, problem->fitting->schema);
        for (int64_t column = 0; column < factor->columns; column++)
            errors[column] += unit.coefficients[column] * unit.coefficients[column];
        intercept_squares += unit.intercept[0] * unit.intercept[0];
    }
    for (int64_t column = 0; column < factor->columns; column++)
        errors[column] = errors[column] > 0 ? sqrt(variance) * sqrt(errors[column]) : (double)NAN;
    *intercept_error = sqrt(variance) * sqrt(intercept_squares);
    shoal_broadcast(world, errors, (size_t)factor->columns * sizeof *errors, 0);
    shoal_broadcast(world, intercept_error, sizeof *intercept_error, 0);
    return SHOAL_OK;
}
