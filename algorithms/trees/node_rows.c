/* Weights and targets are scaled afresh at each node, so that their sums fill 30 bits. A deep node
 * then resolves its own differences, however large the table's offsets and outliers are. */
#include "algorithms/trees/node_rows.h"

#include <math.h>

static const double FULL_SCALE = 1 << 30;

shoal_node_rows shoal_new_node_rows(shoal_arena *arena, const shoal_binned_table *table,
                                    shoal_criterion criterion, int64_t min_leaf) {
    const int64_t rows = table->usable, channels = table->classes + 3;
    const int64_t number_rows = table->classes ? 0 : rows, counted_rows = min_leaf > 1 ? rows : 0;
    const int64_t batch = (int64_t)SHOAL_CUT_BATCH * SHOAL_BINS;
    const shoal_node_rows node = {.sums = {.criterion = criterion,
                                           .min_leaf = (int32_t)shoal_min(min_leaf, rows),
                                           .channels = SHOAL_NEW(arena, shoal_channel, channels),
                                           .histograms = SHOAL_NEW(arena, int32_t, 2 * batch),
                                           .left = SHOAL_NEW(arena, int32_t, channels * batch)},
                                  .weights = SHOAL_RESERVE(arena, int32_t, rows),
                                  .targets = SHOAL_RESERVE(arena, int32_t, number_rows),
                                  .ones = SHOAL_NEW(arena, int32_t, counted_rows),
                                  .products = SHOAL_RESERVE(arena, double, number_rows)};
    for (int64_t i = 0; node.ones && i < counted_rows; i++)
        node.ones[i] = 1;
    return node;
}

static double weight_of(const shoal_binned_table *table, shoal_drawn_row drawn) {
    return table->weights ? table->weights[drawn.row] * drawn.draws : drawn.draws;
}

/* No row rounds to 0, so a side without weight is a side without rows. */
static void scale_weights(shoal_node_rows *node, const shoal_binned_table *table) {
    const int32_t count = node->sums.rows;
    node->weight = 0;
    for (int32_t i = 0; i < count; i++)
        node->weight += weight_of(table, node->drawn[i]);
    for (int32_t i = 0; i < count; i++)
        node->weights[i] =
            1 + (int32_t)(weight_of(table, node->drawn[i]) / node->weight * FULL_SCALE);
}

/* The rows from `first` that share its label. Without weights, this also fills their amounts. */
static shoal_channel class_channel(shoal_node_rows *node, bool has_weights, int32_t first) {
    const shoal_drawn_row *drawn = node->drawn;
    const uint32_t label = drawn[first].label;
    int32_t last = drawn[node->sums.rows - 1].label == label ? node->sums.rows - 1 : first;
    for (int32_t left = node->sums.rows - last; left > 1; left -= left / 2)
        last += drawn[last + left / 2].label == label ? left / 2 : 0;
    int32_t *weights = node->weights, total = 0;
    for (int32_t i = first; i <= last; i++) {
        if (!has_weights)
            weights[i] = drawn[i].draws;
        total += weights[i];
    }
    return (shoal_channel){.amounts = weights, .first = first, .end = last + 1, .total = total};
}

/* The sum of some numbers or of their sizes, in chains that do not wait for each other. */
static inline double sum_of(const double *terms, int64_t count, bool by_size) {
    double sums[4] = {0};
    int64_t at = 0;
    for (; at + 4 <= count; at += 4)
        for (int i = 0; i < 4; i++)
            sums[i] += by_size ? fabs(terms[at + i]) : terms[at + i];
    double sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; at < count; at++)
        sum += by_size ? fabs(terms[at]) : terms[at];
    return sum;
}

/* Targets become their departures from the node's mean, which is exact if they are all equal. */
static shoal_channel target_channel(shoal_node_rows *node, const shoal_binned_table *table) {
    const int32_t count = node->sums.rows;
    const double origin = table->numbers[node->drawn[0].row], weight = node->sums.weight;
    double *products = node->products;
    for (int32_t i = 0; i < count; i++)
        products[i] = (table->numbers[node->drawn[i].row] - origin) * node->weights[i];
    const double shift = sum_of(products, count, false) / weight;
    for (int32_t i = 0; i < count; i++)
        products[i] -= shift * node->weights[i];
    const double scale = FULL_SCALE / sum_of(products, count, true);
    shoal_channel channel = {.amounts = node->targets, .end = count};
    node->mean = origin + shift;
    node->is_pure = !isnormal(scale);
    if (node->is_pure)
        return channel;
    int32_t *targets = node->targets;
    for (int32_t i = 0; i < count; i++) {
        targets[i] = (int32_t)(products[i] * scale);
        channel.total += targets[i];
    }
    const double step = table->per_unit / scale;
    node->gain_unit *= step * step;
    return channel;
}

/* Counts share the weights' integers where both fit, which saves summing a channel. */
static void count_rows(shoal_node_rows *node) {
    shoal_node_sums *sums = &node->sums;
    const int32_t count = sums->rows, one = 1 << SHOAL_COUNT_SHIFT;
    node->weight_mask = -1;
    if (sums->min_leaf == 1) {
        sums->counting = SHOAL_UNCOUNTED;
    } else if (sums->weight >= one || count >= one / 2) {
        sums->counting = SHOAL_COUNTED_APART;
        sums->channels[sums->channel_count] =
            (shoal_channel){.amounts = node->ones, .end = count, .total = count};
    } else {
        sums->counting = SHOAL_COUNTED_WITHIN;
        node->weight_mask = one - 1;
        for (int32_t i = 0; i < count; i++)
            node->weights[i] += one;
    }
}

void shoal_set_node_rows(shoal_node_rows *node, const shoal_binned_table *table,
                         shoal_drawn_row *drawn, int32_t count) {
    shoal_node_sums *sums = &node->sums;
    node->drawn = drawn;
    sums->rows = count;
    if (table->weights)
        scale_weights(node, table);
    int32_t channels = 0, weight = 0;
    for (int32_t first = 0; first < count; channels++) {
        sums->channels[channels] = class_channel(node, table->weights, first);
        weight += sums->channels[channels].total;
        first = sums->channels[channels].end;
    }
    sums->weight = weight;
    if (!table->weights)
        node->weight = weight;
    node->gain_unit = node->weight / weight;
    node->is_pure = channels == 1;
    if (!table->classes) {
        sums->channels[channels++] = sums->channels[0];
        sums->channels[0] = target_channel(node, table);
    }
    sums->channel_count = channels;
    count_rows(node);
}

void shoal_node_values(const shoal_node_rows *node, const shoal_binned_table *table,
                       double *values) {
    if (!table->classes) {
        values[0] = node->mean;
        return;
    }
    for (int32_t i = 0; i < node->sums.channel_count; i++) {
        const shoal_channel *channel = &node->sums.channels[i];
        values[node->drawn[channel->first].label] = (double)channel->total / node->sums.weight;
    }
}
