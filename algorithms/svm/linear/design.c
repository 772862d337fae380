#include "algorithms/svm/linear/design.h"

#include "algorithms/kernels/linear/listed_rows.h"
#include "algorithms/kernels/svm/hinge.h"
#include "mpi/table_gather.h"

#include <float.h>
#include <math.h>
#include <string.h>

static shoal_design outline(shoal_world *world, const shoal_table *table, const double *origin) {
    shoal_design x = {.world = world,
                      .is_sparse = table->is_sparse,
                      .origin = origin,
                      .profile = table->profile,
                      .columns = table->columns};
    for (int64_t column = 0; column < x.columns; column++) {
        const shoal_profile *profile = &table->profile[column];
        x.largest = fmax(x.largest, fmax(-profile->least, profile->greatest));
        x.variance += profile->variance / (double)x.columns;
    }
    return x;
}

shoal_status shoal_open_design(shoal_arena *arena, const shoal_table *table, const double *origin,
                               shoal_design *x) {
    *x = outline(arena->world, table, origin);
    x->blocks = shoal_pieces(table->rows.local, table->rows.block);
    x->most_listed = table->rows.local;
    TRY(shoal_table_hold(arena, table, &x->rows));
    x->scalars = shoal_block_sum_new(arena, &table->rows, SHOAL_DESIGN_SCALARS, NULL);
    if (table->is_sparse && x->columns > 4 * table->rows.block)
        x->whole = SHOAL_NEW(arena, int64_t, x->columns);
    else
        x->vectors = shoal_block_sum_new(arena, &table->rows, x->columns, NULL);
    return shoal_agree(x->world);
}

/* A world of one rank, and what belongs to it. */
typedef struct solitude {
    shoal_world world;
    shoal_arena arena;
} solitude;

static void close_solitude(void *item) {
    solitude *alone = item;
    shoal_arena_clear(&alone->arena);
    if (alone->arena.world)
        shoal_world_close(&alone->world);
}

shoal_status shoal_open_lone_design(shoal_arena *arena, const shoal_table *table,
                                    const double *origin, int64_t most_listed, shoal_design *x) {
    shoal_world *world = arena->world;
    solitude *alone = SHOAL_NEW_HANDLE(arena, solitude, close_solitude);
    TRY(shoal_agree(world));
    shoal_world_split(world, world->rank, 0, &alone->world);
    alone->arena.world = &alone->world;
    *x = outline(&alone->world, table, origin);
    x->blocks = 1;
    x->most_listed = most_listed;
    const shoal_partition one_block = shoal_partition_of(1, 0, 1);
    x->scalars = shoal_block_sum_new(&alone->arena, &one_block, SHOAL_DESIGN_SCALARS, NULL);
    x->vectors = shoal_block_sum_new(&alone->arena, &one_block, x->columns, NULL);
    if (shoal_has_failed(&alone->world))
        shoal_fail(world, "%s", alone->world.failure);
    return shoal_share_rows(arena, table, &x->rows);
}

shoal_valued_rows shoal_new_valued_rows(shoal_arena *arena, const shoal_design *x) {
    const int64_t room = x->most_listed + SHOAL_HINGE_PADDING;
    return (shoal_valued_rows){.rows = SHOAL_NEW(arena, int32_t, room),
                               .values = SHOAL_NEW(arena, double, room),
                               .starts = SHOAL_NEW(arena, int64_t, x->blocks + 1)};
}

static shoal_listed_rows part_of(const shoal_design *x, const shoal_valued_rows *list,
                                 int64_t first, int64_t end) {
    return (shoal_listed_rows){&x->rows, x->origin, list->rows + first, end - first};
}

void shoal_design_multiply(const shoal_design *x, const double *vector,
                           const shoal_valued_rows *list) {
    const shoal_listed_rows rows = part_of(x, list, 0, list->count);
    SHOAL_KERNELS(listed_rows)->multiply(&rows, vector, list->values);
}

/* The unit is as small as it can be with no sum reaching 2^62. An overflow gives NaN. */
static void sum_in_whole_numbers(const shoal_design *x, const shoal_valued_rows *list, bool squares,
                                 double *sum) {
    double most = 0;
    for (int64_t i = 0; i < list->count; i++)
        if (!(fabs(list->values[i]) <= most))
            most = isnan(list->values[i]) ? HUGE_VAL : fabs(list->values[i]);
    SHOAL_ALLREDUCE(x->world, &most, 1, SHOAL_GREATEST);
    const double largest = fmax(x->largest, 0x1p-200);
    const double bound = most * largest * (squares ? largest : 1) *
                         (double)shoal_max(1, shoal_total(x->world, list->count));
    const double unit = fmax(bound * 0x1p-62, DBL_MIN);
    const shoal_listed_rows rows = part_of(x, list, 0, list->count);
    memset(x->whole, 0, (size_t)x->columns * sizeof(int64_t));
    if (isfinite(unit))
        SHOAL_KERNELS(listed_rows)->add_whole(&rows, list->values, squares, 1 / unit, x->whole);
    SHOAL_ALLREDUCE(x->world, x->whole, x->columns, SHOAL_ADD);
    for (int64_t column = 0; column < x->columns; column++)
        sum[column] = (double)x->whole[column] * unit;
}

void shoal_design_sum(const shoal_design *x, const shoal_valued_rows *list, bool squares,
                      double *sum) {
    if (x->whole) {
        sum_in_whole_numbers(x, list, squares, sum);
        return;
    }
    for (int64_t block = 0; block < x->blocks; block++) {
        const int64_t first = list->starts[block];
        const shoal_listed_rows rows = part_of(x, list, first, list->starts[block + 1]);
        double *own = shoal_block_sum_next(x->vectors);
        SHOAL_KERNELS(listed_rows)->add(&rows, list->values + first, squares, own);
    }
    memcpy(sum, shoal_block_sum_total(x->vectors), (size_t)x->columns * sizeof(double));
}

/* The weighted values' sum, and then the weights'. */
static const double *weigh(const shoal_design *x, const shoal_valued_rows *list,
                           const double *weights) {
    for (int64_t block = 0; block < x->blocks; block++) {
        double sum = 0, weight = 0;
        for (int64_t i = list->starts[block]; i < list->starts[block + 1]; i++) {
            sum += fabs(weights[i]) * list->values[i];
            weight += fabs(weights[i]);
        }
        double *own = shoal_block_sum_next(x->scalars);
        own[0] = sum;
        own[1] = weight;
    }
    return shoal_block_sum_total(x->scalars);
}

double shoal_listed_mean(const shoal_design *x, const shoal_valued_rows *list,
                         const double *weights) {
    const double *total = weigh(x, list, weights);
    return total[1] > 0 ? total[0] / total[1] : 0;
}

double shoal_listed_weight(const shoal_design *x, const shoal_valued_rows *list,
                           const double *weights) {
    return weigh(x, list, weights)[1];
}

double shoal_column_dot(const shoal_design *x, const double *left, const double *right) {
    double sums[4] = {0};
    int64_t column = 0;
    for (; column + 4 <= x->columns; column += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += left[column + lane] * right[column + lane];
    for (; column < x->columns; column++)
        sums[0] += left[column] * right[column];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}
