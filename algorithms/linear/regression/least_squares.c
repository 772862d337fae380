#include "algorithms/linear/regression/least_squares.h"

#include "algorithms/columns/schema.h"
#include "mpi/block_sum.h"
#include "mpi/spill.h"

#include <math.h>
#include <string.h>

static const double LEAST_RANGE = 1e-130; /* below it, a remainder's square could underflow */

/* Moves the target's mean to the weighted one, and gives how far any target was from the old. */
static double measure_target(shoal_least_squares *problem, shoal_block_sum *sum) {
    const shoal_table *table = problem->fitting->table;
    const double mean = problem->x.target_mean;
    double reach = 0;
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        shoal_reach_row(problem->fitting->world, first);
        double sums[3] = {0};
        const int64_t end = shoal_min(first + table->rows.block, table->rows.local);
        for (int64_t row = first; row < end; row++) {
            const double weight = shoal_weight(table, row);
            const double offset = weight > 0 ? table->numbers[row] - mean : 0;
            sums[0] += weight;
            sums[1] += weight * offset;
            sums[2] += weight * offset * offset;
            reach = fabs(offset) > reach ? fabs(offset) : reach;
        }
        memcpy(shoal_block_sum_next(sum), sums, sizeof sums);
    }
    const double *sums = shoal_block_sum_total(sum);
    const double shift = sums[0] > 0 ? sums[1] / sums[0] : 0;
    problem->x.target_mean += shift;
    problem->target_squares = sums[2] - shift * sums[1];
    SHOAL_ALLREDUCE(problem->fitting->world, &reach, 1, SHOAL_GREATEST);
    return reach;
}

shoal_status shoal_centre_target(shoal_least_squares *problem) {
    shoal_world *world = problem->fitting->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_block_sum *sum = shoal_block_sum_new(scratch, &problem->fitting->table->rows, 3, NULL);
    TRY(shoal_agree(world));
    measure_target(problem, sum);
    const double reach = measure_target(problem, sum);
    if (!isfinite(problem->target_squares) || (reach > 0 && reach < LEAST_RANGE))
        shoal_fail(world, "the target's values are too %s to square; rescale them",
                   reach < 1 ? "small" : "large");
    problem->target_squares = fmax(problem->target_squares, 0);
    return shoal_agree(world);
}

bool shoal_is_flat(const shoal_centred *x, int64_t column) {
    return sqrt(x->squares[column] / x->weight) <= DBL_EPSILON * fabs(x->mean[column]);
}

/* Whether every row has one of the `count` categories from that encoded column. */
static bool are_exhaustive(const shoal_centred *x, int64_t first, int64_t count) {
    double share = 0;
    for (int64_t column = first; column < first + count; column++)
        share += x->mean[column];
    return fabs(share - 1) < 1e-12;
}

static void leave_out_commonest_categories(shoal_least_squares *problem) {
    const shoal_schema *schema = problem->fitting->schema;
    for (int64_t column = 0, first = 0; column < schema->columns; column++) {
        const int64_t count = shoal_expansion(schema, column);
        int64_t commonest = first;
        for (int64_t at = first; at < first + count; at++)
            commonest = problem->x.mean[at] > problem->x.mean[commonest] ? at : commonest;
        problem->is_left_out[commonest] |= are_exhaustive(&problem->x, first, count);
        first += shoal_max(count, 1);
    }
}

shoal_status shoal_pose(shoal_arena *arena, shoal_least_squares *problem) {
    const shoal_table *table = problem->x.table;
    problem->is_left_out = SHOAL_NEW(arena, bool, table->columns);
    TRY(shoal_agree(arena->world));
    for (int64_t column = 0; column < table->columns; column++) {
        const shoal_profile *profile = table->profile ? &table->profile[column] : NULL;
        const double range = profile ? profile->greatest - profile->least : 0;
        char spare[SHOAL_NUMBER_BYTES];
        if (range > 0 && range < LEAST_RANGE)
            shoal_fail(arena->world,
                       "the values of column %s are too small to square; rescale them",
                       shoal_column_name(table->column, column, spare));
        problem->is_left_out[column] = shoal_is_flat(&problem->x, column);
        problem->affine->origin[column] = problem->x.mean[column];
    }
    if (problem->l1 == 0 && problem->l2 == 0)
        leave_out_commonest_categories(problem);
    problem->affine->level[0] = problem->x.target_mean;
    return shoal_agree(arena->world);
}

void shoal_centre_categories(const shoal_least_squares *problem, double *slopes) {
    const shoal_schema *schema = problem->fitting->schema;
    for (int64_t column = 0, first = 0; column < schema->columns; column++) {
        const int64_t count = shoal_expansion(schema, column);
        if (are_exhaustive(&problem->x, first, count)) {
            const double average = shoal_dot(problem->x.mean + first, slopes + first, count);
            for (int64_t at = first; at < first + count; at++)
                slopes[at] -= shoal_is_flat(&problem->x, at) ? 0 : average;
        }
        first += shoal_max(count, 1);
    }
}
