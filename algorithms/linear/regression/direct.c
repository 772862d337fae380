#include "algorithms/linear/regression/direct.h"

#include "algorithms/linear/gram.h"
#include "algorithms/linear/regression/lasso.h"
#include "algorithms/linear/regression/qr.h"
#include "algorithms/linear/regression/residuals.h"
#include "mpi/messages.h"

#include <math.h>
#include <string.h>

enum { MOST_PASSES = 4, MOST_GRID_PASSES = 12, MOST_NAMED = 5 };

/* What a precision of X'X is good for. A solution's relative error is at most about `error` times
 * the inflation, and so is the share of it that each correction leaves. */
typedef struct grade {
    double error, most_inflation, least_share;
} grade;

static const grade NARROW = {1e-7, 1e5, 1e-5}, WIDE = {1e-15, 1e7, 1e-13};
static const double GRID_DAMPING = 1e-12, GRID_TOLERANCE = 1e-9;

/* Leaves out and names the columns that `is_kept` lacks. */
static void leave_out(shoal_least_squares *problem, const bool *is_kept, const char *caveat) {
    const shoal_table *table = problem->x.table;
    int64_t count = 0;
    for (int64_t column = 0; column < table->columns; column++) {
        if (is_kept[column] || problem->is_left_out[column])
            continue;
        problem->is_left_out[column] = true;
        char spare[SHOAL_NUMBER_BYTES];
        if (count++ < MOST_NAMED)
            shoal_warn(problem->fitting->world,
                       "column '%s' is redundant, so it is left out: other columns give it%s",
                       shoal_column_name(table->column, column, spare), caveat);
    }
    if (count > MOST_NAMED)
        shoal_warn(problem->fitting->world, "%" PRId64 " more columns are redundant",
                   count - MOST_NAMED);
}

static const char NEARLY[] = ", or so nearly that only --solver qr could tell";

typedef struct shared_factor {
    shoal_world *world;
    const shoal_inverse_factor *factor;
} shared_factor;

static void apply_factor(const void *context, double *vector) {
    const shared_factor *self = context;
    if (self->world->rank == 0)
        shoal_apply_inverse(self->factor, vector);
    shoal_broadcast(self->world, vector, (size_t)self->factor->columns * sizeof *vector, 0);
}

static void share_slopes(const shoal_least_squares *problem) {
    shoal_broadcast(problem->fitting->world, problem->affine->slopes,
                    (size_t)problem->affine->columns * sizeof(double), 0);
}

/* What rank 0 found. */
typedef struct verdict {
    bool is_sound;
    double error; /* relative, of the slopes */
    double loss;  /* the residual squares plus the ridge */
    double loss_error;
} verdict;

static int passes_for(const shoal_least_squares *problem, const verdict *found) {
    const shoal_table *table = problem->x.table;
    const bool is_narrow = table->type == SHOAL_FLOAT32;
    if (shoal_is_small(table) || !(found->error < 0.01))
        return MOST_PASSES;
    if (found->error < (is_narrow ? 1e-4 : 1e-11))
        return found->loss_error > (is_narrow ? 1e-3 : 1e-9) * problem->residual_squares;
    int passes = 0; /* each multiplies the error by about itself */
    for (double left = found->error; passes < MOST_PASSES && left > (is_narrow ? 1e-6 : 1e-12);
         passes++)
        left *= found->error;
    return passes;
}

/* Shares rank 0's solution, and corrects it. */
static shoal_status finish(shoal_least_squares *problem, const shoal_inverse_factor *factor,
                           verdict found, const char *caveat) {
    shoal_world *world = problem->fitting->world;
    SHOAL_SCRATCH(scratch, world);
    bool *is_kept = SHOAL_NEW(scratch, bool, factor->columns);
    TRY(shoal_agree(world));
    for (int64_t place = 0; place < factor->rank; place++)
        is_kept[factor->kept[place]] = true;
    shoal_broadcast(world, is_kept, (size_t)factor->columns, 0);
    shoal_broadcast(world, &found, sizeof found, 0);
    leave_out(problem, is_kept, caveat);
    share_slopes(problem);
    const double *slopes = problem->affine->slopes;
    const double ridge =
        problem->l2 > 0 ? problem->l2 * shoal_dot(slopes, slopes, factor->columns) : 0;
    problem->residual_squares = fmax(found.loss - ridge, 0);
    const int passes = passes_for(problem, &found);
    if (passes == 0)
        return SHOAL_OK;
    return shoal_refine(problem, apply_factor, &(shared_factor){world, factor}, passes,
                        &(double){0});
}

/* The sum of the squares of the terms that the slopes add up, which cancel in a fit. */
static double term_squares(const shoal_least_squares *problem) {
    const double *slopes = problem->affine->slopes;
    double sum = problem->target_squares;
    for (int64_t column = 0; column < problem->affine->columns; column++)
        sum += slopes[column] * problem->x.squares[column] * slopes[column];
    return sum;
}

static verdict solve_gram(const shoal_least_squares *problem, const double *gram, grade how,
                          shoal_inverse_factor *factor) {
    const int64_t columns = factor->columns;
    const double *moments = gram + columns * columns;
    double *slopes = memcpy(problem->affine->slopes, moments, (size_t)columns * sizeof *moments);
    shoal_factor_gram(problem, gram, how.least_share, factor);
    shoal_apply_inverse(factor, slopes);
    int64_t wanted = 0;
    for (int64_t column = 0; column < columns; column++)
        wanted += !problem->is_left_out[column];
    const double inflation = shoal_inflation(problem, factor);
    return (verdict){.is_sound = factor->rank == wanted && inflation <= how.most_inflation,
                     .error = how.error * inflation,
                     .loss = problem->target_squares - shoal_dot(slopes, moments, columns),
                     .loss_error = how.error * term_squares(problem)};
}

static shoal_status try_precision(const shoal_least_squares *problem, shoal_type precision,
                                  shoal_inverse_factor *factor, verdict *found) {
    shoal_world *world = problem->fitting->world;
    SHOAL_SCRATCH(scratch, world);
    double *gram = NULL;
    TRY(shoal_gram(scratch, &problem->x, precision, &gram));
    if (gram)
        *found = solve_gram(problem, gram, precision == SHOAL_FLOAT32 ? NARROW : WIDE, factor);
    shoal_broadcast(world, found, sizeof *found, 0);
    return shoal_agree(world);
}

static shoal_status solve_lasso(shoal_least_squares *problem) {
    SHOAL_SCRATCH(scratch, problem->fitting->world);
    double *gram = NULL;
    TRY(shoal_gram(scratch, &problem->x, SHOAL_FLOAT64, &gram));
    TRY(shoal_solve_lasso(problem, gram));
    share_slopes(problem);
    return shoal_settle_level(problem);
}

shoal_status shoal_solve_normal(shoal_least_squares *problem, shoal_inverse_factor *factor,
                                bool *is_sound) {
    if (is_sound)
        *is_sound = true;
    if (problem->l1 > 0)
        return solve_lasso(problem);
    verdict found = {0};
    if (shoal_fastest_precision(&problem->x) == SHOAL_FLOAT32)
        TRY(try_precision(problem, SHOAL_FLOAT32, factor, &found));
    if (!found.is_sound)
        TRY(try_precision(problem, SHOAL_FLOAT64, factor, &found));
    if (is_sound && !found.is_sound) {
        *is_sound = false;
        return SHOAL_OK;
    }
    if (found.error > 1e-3 && !found.is_sound)
        shoal_warn(problem->fitting->world,
                   "the normal equations are badly conditioned; --solver qr is more accurate");
    return finish(problem, factor, found, NEARLY);
}

shoal_status shoal_solve_by_qr(shoal_least_squares *problem, shoal_inverse_factor *factor) {
    SHOAL_SCRATCH(scratch, problem->fitting->world);
    double *triangle = NULL;
    TRY(shoal_qr(scratch, problem, &triangle));
    verdict found = {0};
    if (triangle) {
        found.loss = shoal_factor_triangle(problem, triangle, factor, problem->affine->slopes);
        found.error = WIDE.error * sqrt(shoal_inflation(problem, factor));
        found.loss_error = WIDE.error * sqrt(term_squares(problem)) * sqrt(found.loss);
    }
    return finish(problem, factor, found, "");
}

static void apply_grid(const void *context, double *vector) {
    shoal_grid_solve(context, vector);
}

/* The grid's factorisation cannot drop columns. Damping gets it past redundant ones, and a huge
 * penalty pins those that are left out. */
static shoal_status factorise_damped(shoal_arena *arena, const shoal_least_squares *problem,
                                     shoal_grid_matrix *gram, double damping, double *pivots) {
    SHOAL_SCRATCH(scratch, arena->world);
    double *added = SHOAL_NEW(scratch, double, problem->affine->columns);
    TRY(shoal_agree(arena->world));
    for (int64_t j = 0; j < problem->affine->columns; j++)
        added[j] =
            problem->is_left_out[j] ? DBL_MAX / 4 : problem->l2 + damping * problem->x.squares[j];
    return shoal_grid_factorise(arena, gram, added, pivots);
}

/* A redundant column's pivot is made of the damping, and so grows with it. The corrections undo
 * what damping does to the other columns. */
static shoal_status factorise_on_grid(shoal_arena *arena, shoal_least_squares *problem,
                                      shoal_grid_matrix *gram) {
    const int64_t columns = problem->affine->columns;
    double *damped = SHOAL_NEW(arena, double, columns);
    double *pivots = SHOAL_NEW(arena, double, columns);
    bool *is_kept = SHOAL_NEW(arena, bool, columns);
    TRY(shoal_agree(arena->world));
    TRY(factorise_damped(arena, problem, gram, 100 * GRID_DAMPING, damped));
    TRY(factorise_damped(arena, problem, gram, GRID_DAMPING, pivots));
    bool keeps_all = true;
    for (int64_t j = 0; j < columns; j++) {
        is_kept[j] = damped[j] < 1.5 * pivots[j];
        keeps_all &= is_kept[j];
    }
    leave_out(problem, is_kept, NEARLY);
    return keeps_all ? SHOAL_OK : factorise_damped(arena, problem, gram, GRID_DAMPING, pivots);
}

shoal_status shoal_solve_on_grid(shoal_least_squares *problem) {
    shoal_world *world = problem->fitting->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_grid_matrix *gram = NULL;
    TRY(shoal_gram_on_grid(scratch, &problem->x, &gram));
    TRY(factorise_on_grid(scratch, problem, gram));
    double unexplained = 0;
    TRY(shoal_refine(problem, apply_grid, gram, MOST_GRID_PASSES, &unexplained));
    for (int64_t column = 0; column < problem->affine->columns; column++)
        if (problem->is_left_out[column])
            problem->affine->slopes[column] = 0;
    if (!(unexplained <= GRID_TOLERANCE))
        shoal_fail(world,
                   "ScaLAPACK's solution leaves a relative residual of %.1e; use --solver qr",
                   unexplained);
    return shoal_agree(world);
}
