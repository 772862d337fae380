#include "algorithms/linear/regression/inverse_factor.h"

#include "mpi/random.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { PROBES = 8 };

shoal_inverse_factor shoal_inverse_factor_new(shoal_arena *arena, int64_t columns) {
    const int64_t held = arena->world->rank == 0 ? columns : 0;
    return (shoal_inverse_factor){.columns = columns,
                                  .kept = SHOAL_NEW(arena, int64_t, held),
                                  .values = SHOAL_NEW(arena, double, held *held),
                                  .spare = SHOAL_NEW(arena, double, held)};
}

static double length_of(const shoal_least_squares *problem, int64_t column) {
    return sqrt(problem->x.squares[column] + problem->l2);
}

void shoal_factor_gram(const shoal_least_squares *problem, const double *gram, double least_share,
                       shoal_inverse_factor *factor) {
    shoal_world *world = problem->fitting->world;
    SHOAL_SCRATCH(scratch, world);
    const int64_t columns = factor->columns;
    lapack_int *pivots = SHOAL_NEW(scratch, lapack_int, columns);
    if (!pivots)
        return;
    double *scale = factor->spare;
    for (int64_t j = 0; j < columns; j++) {
        scale[j] = problem->is_left_out[j] ? 0 : 1 / sqrt(gram[j * columns + j] + problem->l2);
        for (int64_t i = 0; i < j; i++)
            factor->values[j * columns + i] = gram[j * columns + i] * scale[i] * scale[j];
        factor->values[j * columns + j] = !problem->is_left_out[j];
    }
    const lapack_int n = (lapack_int)columns;
    lapack_int rank = 0;
    if (LAPACKE_dpstrf(LAPACK_COL_MAJOR, 'U', n, factor->values, n, pivots, &rank, least_share) <
            0 ||
        LAPACKE_dtrtri(LAPACK_COL_MAJOR, 'U', 'N', rank, factor->values, n) != 0)
        shoal_fail(world, "LAPACK could not factorise the normal equations");
    factor->rank = rank;
    for (int64_t j = 0; j < rank; j++) {
        factor->kept[j] = pivots[j] - 1;
        for (int64_t i = 0; i <= j; i++)
            factor->values[j * columns + i] *= scale[factor->kept[i]];
    }
}

static void multiply(const shoal_inverse_factor *factor, CBLAS_TRANSPOSE transpose,
                     double *vector) {
    cblas_dtrmv(CblasColMajor, CblasUpper, transpose, CblasNonUnit, (int)factor->rank,
                factor->values, (int)factor->columns, vector, 1);
}

static void spread(const shoal_inverse_factor *factor, const double *by_place, int64_t count,
                   double *vector) {
    memset(vector, 0, (size_t)factor->columns * sizeof *vector);
    for (int64_t place = 0; place < count; place++)
        vector[factor->kept[place]] = by_place[place];
}

/* `mixture` makes the latest column from the earlier ones but for `remainder`. Could that be just
 * the rounding of the values, or of the factorisation? Values of float32 may well be exact, so
 * their rounding explains only a remainder that is tiny anyway. */
static bool is_rounding(const shoal_least_squares *problem, const shoal_inverse_factor *factor,
                        const double *mixture, double remainder) {
    const shoal_centred *x = &problem->x;
    double stored = 0;
    double worked = 0;
    for (int64_t place = 0; place <= factor->rank; place++) {
        const int64_t column = factor->kept[place];
        const double share = place < factor->rank ? mixture[place] : 1;
        worked = hypot(worked, share * length_of(problem, column));
        stored = hypot(stored, share * x->mean[column] * sqrt(x->weight));
    }
    return remainder <= DBL_EPSILON * (stored + 32 * worked) ||
           (x->table->type == SHOAL_FLOAT32 && problem->l2 == 0 &&
            remainder <= (double)FLT_EPSILON * (stored + worked) &&
            remainder <= 1e-6 * length_of(problem, factor->kept[factor->rank]));
}

/* Rotates rows `top` to `column` so that the column ends at the first of them. */
static void fold(double *triangle, int64_t order, int64_t top, int64_t column) {
    double *values = triangle + column * order;
    for (int64_t row = top + 1; row <= column; row++) {
        const double length = hypot(values[top], values[row]);
        if (values[row] != 0)
            cblas_drot((int)(order - column), values + top, (int)order, values + row, (int)order,
                       values[top] / length, values[row] / length);
    }
}

double shoal_factor_triangle(const shoal_least_squares *problem, double *triangle,
                             shoal_inverse_factor *factor, double *slopes) {
    const int64_t order = factor->columns + 1;
    factor->rank = 0;
    for (int64_t column = 0; column < factor->columns; column++) {
        if (problem->is_left_out[column])
            continue;
        const int64_t place = factor->rank;
        double *mixture = factor->values + place * factor->columns;
        fold(triangle, order, place, column);
        const double remainder = triangle[column * order + place];
        memcpy(mixture, triangle + column * order, (size_t)place * sizeof *mixture);
        multiply(factor, CblasNoTrans, mixture);
        factor->kept[place] = column;
        if (is_rounding(problem, factor, mixture, fabs(remainder)))
            continue;
        for (int64_t i = 0; i < place; i++)
            mixture[i] /= -remainder;
        mixture[factor->rank++] = 1 / remainder;
    }
    double *target = triangle + factor->columns * order;
    multiply(factor, CblasNoTrans, target);
    spread(factor, target, factor->rank, slopes);
    return shoal_dot(target + factor->rank, target + factor->rank, order - factor->rank);
}

void shoal_apply_inverse(const shoal_inverse_factor *factor, double *vector) {
    for (int64_t place = 0; place < factor->rank; place++)
        factor->spare[place] = vector[factor->kept[place]];
    multiply(factor, CblasTrans, factor->spare);
    multiply(factor, CblasNoTrans, factor->spare);
    spread(factor, factor->spare, factor->rank, vector);
}

/* A matrix times normal deviates has, on average, the matrix's own sum of squares. */
double shoal_inflation(const shoal_least_squares *problem, const shoal_inverse_factor *factor) {
    shoal_random random = shoal_random_stream(0, SHOAL_FOR_ALGORITHM, 0);
    double squares = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        for (int64_t place = 0; place < factor->rank; place++)
            factor->spare[place] =
                shoal_random_normal(&random) * length_of(problem, factor->kept[place]);
        multiply(factor, CblasTrans, factor->spare);
        multiply(factor, CblasNoTrans, factor->spare);
        for (int64_t place = 0; place < factor->rank; place++)
            squares += pow(factor->spare[place] * length_of(problem, factor->kept[place]), 2);
    }
    return sqrt(squares / PROBES);
}

void shoal_factor_column(const shoal_inverse_factor *factor, int64_t place, double *vector) {
    spread(factor, factor->values + place * factor->columns, place + 1, vector);
}
