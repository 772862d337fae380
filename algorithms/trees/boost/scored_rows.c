#include "algorithms/trees/boost/scored_rows.h"

#include "algorithms/columns/weights.h"
#include "mpi/exact_sum.h"

#include <math.h>
#include <stdio.h>

/* Collective. The weighted mean, and the greatest distance from it. */
static double mean_of(shoal_world *world, const shoal_table *table, double *reach) {
    shoal_exact_sum sums[2] = {0};
    double bounds[2] = {-HUGE_VAL, -HUGE_VAL}, totals[2];
    for (int64_t row = 0; row < table->rows.local; row++) {
        const double weight = shoal_weight(table, row), number = table->numbers[row];
        shoal_exact_add(&sums[0], weight * number);
        shoal_exact_add(&sums[1], weight);
        bounds[0] = weight > 0 && -number > bounds[0] ? -number : bounds[0];
        bounds[1] = weight > 0 && number > bounds[1] ? number : bounds[1];
    }
    shoal_exact_totals(world, sums, 2, totals);
    SHOAL_ALLREDUCE(world, bounds, 2, SHOAL_GREATEST);
    const double mean = -bounds[0] == bounds[1] ? bounds[1] : totals[0] / totals[1];
    *reach = fmax(mean + bounds[0], bounds[1] - mean);
    return mean;
}

shoal_status shoal_choose_objective(shoal_arena *arena, const shoal_table *table,
                                    shoal_objective *objective) {
    const int64_t classes = table->target.categories.count;
    *objective = (shoal_objective){.loss = classes == 2 ? SHOAL_LOGISTIC_LOSS : SHOAL_SOFTMAX_LOSS,
                                   .outputs = shoal_boosted_outputs(classes),
                                   .base = SHOAL_NEW(arena, double, shoal_boosted_outputs(classes)),
                                   .unit = 1};
    TRY(shoal_agree(arena->world));
    if (classes)
        return shoal_prior_scores(arena->world, table, objective->base);
    double reach = 0;
    objective->loss = SHOAL_SQUARED_LOSS;
    objective->base[0] = mean_of(arena->world, table, &reach);
    objective->unit = reach > 0 ? reach : 1;
    if (!isfinite(objective->base[0] + reach))
        shoal_fail(arena->world, "the target's values are too large to add up; rescale them");
    return shoal_agree(arena->world);
}

static void copy_weights(shoal_world *world, const shoal_table *table, shoal_scored_rows *rows,
                         float *weights) {
    const int64_t local = table->rows.local;
    double unit = 0;
    for (int64_t row = 0; row < local; row++)
        unit = shoal_weight(table, row) > unit ? shoal_weight(table, row) : unit;
    SHOAL_ALLREDUCE(world, &unit, 1, SHOAL_GREATEST);
    int64_t weighty = 0;
    for (int64_t first = 0; first < local; first += table->rows.block) {
        double total = 0;
        for (int64_t row = first; row < shoal_min(first + table->rows.block, local); row++) {
            weights[row] = (float)(shoal_weight(table, row) / unit);
            total += (double)weights[row];
            weighty += weights[row] > 0;
        }
        *shoal_block_sum_next(rows->sum) = total;
    }
    rows->weight_unit = unit;
    rows->total_weight = *shoal_block_sum_total(rows->sum);
    rows->weighty_rows = shoal_total(world, weighty);
    rows->are_weights_equal = rows->total_weight == (double)rows->weighty_rows;
}

/* Differences too large to square are cut short. Only rows that were not trained on have those. */
static float difference(const shoal_scored_rows *rows, double prediction, double number) {
    const double scaled = (prediction - number) / rows->objective->unit;
    return (float)(scaled > 1e15 ? 1e15 : scaled < -1e15 ? -1e15 : scaled);
}

static void start_scores(const shoal_table *table, shoal_scored_rows *rows, const double *base) {
    for (int64_t output = 0; output < rows->all.outputs; output++)
        for (int64_t row = 0; row < table->rows.local; row++)
            rows->all.scores[output * rows->all.stride + row] =
                table->numbers ? difference(rows, *base, table->numbers[row]) : (float)base[output];
}

static const double *sum_losses(const shoal_scored_rows *rows) {
    const shoal_partition *partition = &rows->shard->rows;
    for (int64_t first = 0; first < partition->local; first += partition->block) {
        const shoal_scored_block block = shoal_scored_block_at(rows, first);
        SHOAL_KERNELS(losses)->measure(&block, shoal_block_sum_next(rows->sum));
    }
    return shoal_block_sum_total(rows->sum);
}

shoal_status shoal_new_scored_rows(shoal_arena *arena, const shoal_table *table,
                                   const shoal_shard *shard, const shoal_objective *objective,
                                   shoal_scored_rows *rows) {
    const int64_t local = table->rows.local;
    const int64_t padded = shoal_round_up(local, SHOAL_LOSS_PADDING);
    float *weights = SHOAL_NEW(arena, float, padded);
    int32_t *labels = SHOAL_NEW(arena, int32_t, padded);
    *rows = (shoal_scored_rows){.objective = objective,
                                .shard = shard,
                                .all = {objective->loss, padded, objective->outputs, padded,
                                        SHOAL_NEW(arena, float, padded * objective->outputs),
                                        SHOAL_NEW(arena, float, padded), labels, weights},
                                .leaves = SHOAL_RESERVE(arena, uint16_t, local),
                                .order = SHOAL_RESERVE(arena, uint32_t, local + SHOAL_ROWS_AHEAD),
                                .spare = SHOAL_RESERVE(arena, uint32_t, local),
                                .sum = shoal_block_sum_new(arena, &shard->rows, 2, NULL)};
    TRY(shoal_agree(arena->world));
    copy_weights(arena->world, table, rows, weights);
    for (int64_t row = 0; table->labels && row < local; row++)
        labels[row] = table->labels[row];
    if (objective->loss == SHOAL_SQUARED_LOSS) {
        double reach = 0;
        const double mean = mean_of(arena->world, table, &reach);
        start_scores(table, rows, &mean);
        rows->spread = *sum_losses(rows);
    }
    start_scores(table, rows, objective->base);
    sum_losses(rows); /* for the shifts */
    return SHOAL_OK;
}

shoal_scored_block shoal_scored_block_at(const shoal_scored_rows *rows, int64_t first) {
    shoal_scored_block block = rows->all;
    block.count = shoal_min(rows->shard->rows.block, block.count - first);
    block.scores += first;
    block.shifts += first;
    block.labels += first;
    block.weights += first;
    return block;
}

void shoal_note_leaves(shoal_scored_rows *rows, const shoal_grown_tree *tree) {
    uint16_t *leaves = rows->leaves;
    for (int64_t at = 0; at < tree->node_count; at++) {
        const shoal_grown_node *node = &tree->nodes[at];
        const uint32_t *own = tree->order + node->first;
        for (int64_t i = 0, count = node->left ? 0 : node->count; i < count; i++)
            leaves[own[i]] = (uint16_t)at;
    }
}

void shoal_route_to_leaves(shoal_scored_rows *rows, const uint8_t *is_taken,
                           shoal_grown_tree *tree) {
    int64_t count = 0;
    for (int64_t row = 0, local = rows->shard->rows.local; row < local; row++) {
        rows->order[count] = (uint32_t)row;
        count += !is_taken || !is_taken[row];
    }
    shoal_route_rows(rows->shard, rows->order, count, rows->spare, tree);
    shoal_note_leaves(rows, tree);
}

void shoal_take_steps(shoal_scored_rows *rows, int64_t output, const float *restrict steps) {
    float *restrict scores = rows->all.scores + output * rows->all.stride;
    for (int64_t row = 0, local = rows->shard->rows.local; row < local; row++)
        scores[row] += steps[rows->leaves[row]];
}

static void record(shoal_record *history, const char *prefix, const char *name, double value) {
    char full[SHOAL_NUMBER_BYTES];
    snprintf(full, sizeof full, "%s_%s", prefix, name);
    shoal_record_add(history, full, value);
}

double shoal_measure_rows(shoal_scored_rows *rows, shoal_record *history, const char *prefix) {
    const double *sums = sum_losses(rows), unit = rows->objective->unit;
    const double loss = sums[0] / rows->total_weight, other = sums[1] / rows->total_weight;
    if (rows->objective->loss != SHOAL_SQUARED_LOSS) {
        record(history, prefix, "accuracy", other);
        record(history, prefix, "log_loss", loss);
        return loss;
    }
    record(history, prefix, "rmse", sqrt(loss) * unit);
    record(history, prefix, "mae", other * unit);
    if (rows->spread > 0)
        record(history, prefix, "r2", 1 - sums[0] / rows->spread);
    return sqrt(loss) * unit;
}

void shoal_checkpoint_scores(shoal_state *state, shoal_scored_rows *rows, const char *prefix) {
    for (int64_t output = 0; output < rows->all.outputs; output++) {
        char name[SHOAL_NUMBER_BYTES];
        snprintf(name, sizeof name, "%s_%" PRId64, prefix, output);
        SHOAL_KEEP_ROWS(state, name, rows->all.scores + output * rows->all.stride,
                        &rows->shard->rows, 1);
    }
    if (shoal_is_restoring(state))
        sum_losses(rows); /* for the shifts */
}
