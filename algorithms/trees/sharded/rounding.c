#include "algorithms/trees/sharded/rounding.h"

#include <math.h>

shoal_rounding shoal_new_rounding(shoal_arena *arena, const shoal_table *table, bool has_weights) {
    const int64_t rows = table->rows.local;
    const bool has_classes = table->target.categories.count > 0;
    uint8_t *is_taken = table->weights ? SHOAL_NEW(arena, uint8_t, rows) : NULL;
    for (int64_t row = 0; is_taken && row < rows; row++)
        is_taken[row] = table->weights[row] > 0;
    int32_t *weights = has_weights ? SHOAL_NEW(arena, int32_t, rows) : NULL;
    int32_t *amounts = has_classes ? NULL : SHOAL_NEW(arena, int32_t, rows);
    return (shoal_rounding){.table = table,
                            .targets = {.amounts = amounts,
                                        .weights = weights,
                                        .labels = has_classes ? table->labels : NULL,
                                        .is_taken = is_taken},
                            .weights = weights,
                            .amounts = amounts,
                            .sums = shoal_block_sum_new(arena, &table->rows, 2, NULL)};
}

/* Within the grower's limit on totals, and where it can be, within that for a single pass. */
static double largest_integer(int64_t rows) {
    const int row_bits = ilogb((double)rows) + 1;
    return ldexp(1, (int)shoal_min(shoal_min(30, 49 - row_bits), shoal_max(20, 62 - 2 * row_bits)));
}

static void round_weights(shoal_world *world, const shoal_rounding *rounding,
                          const double *weights) {
    const shoal_partition rows = rounding->table->rows;
    double heaviest = DBL_MIN;
    for (int64_t row = 0; row < rows.local; row++)
        heaviest = weights[row] > heaviest ? weights[row] : heaviest;
    SHOAL_ALLREDUCE(world, &heaviest, 1, SHOAL_GREATEST);
    const double shrink = ldexp(0.5, -ilogb(heaviest)), largest = largest_integer(rows.global);
    int32_t *rounded = rounding->weights;
    for (int64_t row = 0; row < rows.local; row++) {
        const int32_t whole = (int32_t)(weights[row] * shrink * largest + 0.5);
        rounded[row] = whole > 1 ? whole : 1;
    }
}

static double rounded_weight(const shoal_rounding *rounding, int64_t row) {
    if (rounding->targets.is_taken && !rounding->targets.is_taken[row])
        return 0;
    return rounding->weights ? rounding->weights[row] : 1;
}

/* Powers of two that keep sums finite. */
static const double SHRINK = 0x1p-64, GROW = 0x1p64;

static double mean_target(const shoal_rounding *rounding) {
    const shoal_partition rows = rounding->table->rows;
    for (int64_t first = 0; first < rows.local; first += rows.block) {
        double sum = 0, weight = 0;
        for (int64_t row = first; row < shoal_min(first + rows.block, rows.local); row++) {
            sum += rounding->table->numbers[row] * SHRINK * rounded_weight(rounding, row);
            weight += rounded_weight(rounding, row);
        }
        double *sums = shoal_block_sum_next(rounding->sums);
        sums[0] = sum;
        sums[1] = weight;
    }
    const double *totals = shoal_block_sum_total(rounding->sums);
    return totals[0] / totals[1] * GROW;
}

static double departure(const shoal_rounding *rounding, int64_t row) {
    return (rounding->table->numbers[row] * SHRINK - rounding->centre * SHRINK) *
           rounded_weight(rounding, row);
}

static void round_amounts(shoal_world *world, shoal_rounding *rounding) {
    const shoal_partition rows = rounding->table->rows;
    rounding->centre = mean_target(rounding);
    const shoal_rounding own = *rounding;
    double reach = DBL_MIN * GROW;
    for (int64_t row = 0; row < rows.local; row++) {
        const double size = fabs(departure(&own, row));
        reach = size > reach ? size : reach;
    }
    SHOAL_ALLREDUCE(world, &reach, 1, SHOAL_GREATEST);
    const double scale = ldexp(largest_integer(rows.global) / 2, -ilogb(reach));
    for (int64_t row = 0; row < rows.local; row++) {
        const double amount = departure(&own, row) * scale;
        own.amounts[row] = (int32_t)(amount + copysign(0.5, amount));
    }
    rounding->target_unit = fmin(GROW / scale, DBL_MAX);
}

void shoal_round_targets(shoal_world *world, shoal_rounding *rounding, const double *weights) {
    if (rounding->weights)
        round_weights(world, rounding, weights);
    if (rounding->amounts)
        round_amounts(world, rounding);
}
