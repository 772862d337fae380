#include "algorithms/columns/weights.h"

#include "mpi/block_sum.h"
#include "mpi/isa.h"
#include "mpi/spill.h"

#include <math.h>

int64_t shoal_rows_with_weight(shoal_world *world, const shoal_table *table) {
    int64_t count = table->weights ? 0 : table->rows.local;
    for (int64_t row = 0; table->weights && row < table->rows.local; row++) {
        shoal_reach_row(world, row);
        count += table->weights[row] > 0;
    }
    return shoal_total(world, count);
}

shoal_status shoal_check_weights(shoal_world *world, const shoal_table *table) {
    for (int64_t row = 0; table->weights && row < table->rows.local; row++) {
        shoal_reach_row(world, row);
        const double weight = table->weights[row];
        if (isnan(weight))
            shoal_fail(world, "the weight of row %" PRId64 " is missing",
                       table->rows.first + row + 1);
        else if (weight < 0 || weight > SHOAL_GREATEST_WEIGHT)
            shoal_fail(world, "the weight of row %" PRId64 " is %g, and must be from 0 to %g",
                       table->rows.first + row + 1, weight, SHOAL_GREATEST_WEIGHT);
    }
    TRY(shoal_agree(world));
    if (table->weights && shoal_rows_with_weight(world, table) == 0)
        shoal_fail(world, "every row's weight is 0");
    return shoal_agree(world);
}

static shoal_status weigh_classes(shoal_arena *arena, const shoal_table *table,
                                  const double **totals) {
    const shoal_partition *rows = &table->rows;
    shoal_block_sum *sum = shoal_block_sum_new(arena, rows, table->target.categories.count, NULL);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < rows->local; first += rows->block) {
        double *sums = shoal_block_sum_next(sum);
        for (int64_t row = first; row < shoal_min(first + rows->block, rows->local); row++) {
            shoal_reach_row(arena->world, row);
            sums[table->labels[row]] += shoal_weight(table, row);
        }
    }
    *totals = shoal_block_sum_total(sum);
    return SHOAL_OK;
}

shoal_status shoal_prior_scores(shoal_world *world, const shoal_table *table, double *scores) {
    SHOAL_SCRATCH(scratch, world);
    const int64_t classes = table->target.categories.count, outputs = classes == 2 ? 1 : classes;
    const double *totals = NULL, least_share = 1e-12;
    TRY(weigh_classes(scratch, table, &totals));
    double total = 0;
    for (int64_t label = 0; label < classes; label++)
        total += totals[label];
    for (int64_t output = 0; output < outputs; output++)
        scores[output] = log(fmax(totals[classes == 2 ? 1 : output] / total, least_share));
    if (classes == 2)
        scores[0] -= log(fmax(totals[0] / total, least_share));
    shoal_share_rounding(world, scores, outputs);
    return SHOAL_OK;
}

shoal_status shoal_balance_classes(shoal_arena *arena, shoal_table *table) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t classes = table->target.categories.count;
    if (!table->labels) {
        shoal_misuse(arena->world, "--balance needs a target of classes");
        return shoal_agree(arena->world);
    }
    double *weights = SHOAL_NEW_LIST(arena, double, table->rows.local);
    const double *totals = NULL;
    TRY(weigh_classes(scratch, table, &totals));
    double total = 0;
    double present = 0;
    for (int64_t label = 0; label < classes; label++) {
        total += totals[label];
        present += totals[label] > 0;
    }
    for (int64_t row = 0; row < table->rows.local; row++) {
        shoal_reach_row(arena->world, row);
        if (shoal_weight(table, row) > 0)
            weights[row] =
                shoal_weight(table, row) / totals[table->labels[row]] * (total / present);
    }
    table->weights = weights;
    return SHOAL_OK;
}
