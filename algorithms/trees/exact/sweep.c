#include "algorithms/trees/exact/sweep.h"

#include "algorithms/trees/binning/edges.h"

#include <math.h>

/* A row's key is that of its value. It carries its weight, and its target: weight x a number, or
 * the channel of a class. */
static shoal_pair item_of(uint64_t key, int32_t weight, int32_t target) {
    return (shoal_pair){key, target * ((int64_t)1 << 32) + weight};
}

struct shoal_sweep {
    const shoal_binned_table *table;
    shoal_pair *items, *spare;
    int32_t *left;   /* by channel */
    double *logs[2]; /* by side and channel: weight x log2(weight) */
    const shoal_node_sums *node;
};

shoal_sweep *shoal_new_sweep(shoal_arena *arena, const shoal_binned_table *table) {
    shoal_sweep *sweep = SHOAL_NEW(arena, shoal_sweep, 1);
    if (sweep)
        *sweep = (shoal_sweep){.table = table,
                               .items = SHOAL_NEW(arena, shoal_pair, table->usable),
                               .spare = SHOAL_NEW(arena, shoal_pair, table->usable),
                               .left = SHOAL_NEW(arena, int32_t, table->classes),
                               .logs = {SHOAL_NEW(arena, double, table->classes),
                                        SHOAL_NEW(arena, double, table->classes)}};
    return sweep;
}

/* Puts the gaps first, under a key of 0, and gives their number. */
static int32_t list_items(shoal_sweep *sweep, const shoal_node_rows *node, int64_t column) {
    const shoal_binned_table *table = sweep->table;
    const double *values = table->values + column;
    int32_t gaps = 0, back = node->sums.rows;
    for (int32_t k = 0; k < (table->classes ? node->sums.channel_count : 1); k++) {
        const shoal_channel channel = node->sums.channels[k];
        for (int32_t i = channel.first; i < channel.end; i++) {
            const double value = values[node->drawn[i].row * table->columns];
            const shoal_pair row = item_of(isnan(value) ? 0 : shoal_key_of_number(value),
                                           node->weights[i] & node->weight_mask,
                                           table->classes ? k : channel.amounts[i]);
            sweep->items[row.key ? --back : gaps++] = row;
        }
    }
    shoal_sort_pairs(sweep->items + gaps, node->sums.rows - gaps, sweep->spare);
    return gaps;
}

static double times_log(int64_t weight) {
    return weight > 1 ? (double)weight * log2((double)weight) : 0;
}

/* The sides of a cut. A side's purity is the sum over its classes of weight^2, or of times_log. */
typedef struct sides {
    int64_t weight, target; /* on the left */
    int64_t squares[2];
    double logs; /* of both sides, less the whole node's */
} sides;

static sides start_sides(const shoal_sweep *sweep) {
    const shoal_node_sums *node = sweep->node;
    sides start = {.logs = node->criterion == SHOAL_ENTROPY ? times_log(node->weight) : 0};
    for (int32_t k = 0; node->criterion != SHOAL_VARIANCE && k < node->channel_count; k++) {
        const int64_t total = node->channels[k].total;
        sweep->left[k] = 0;
        sweep->logs[0][k] = 0;
        sweep->logs[1][k] = node->criterion == SHOAL_ENTROPY ? times_log(total) : 0;
        start.squares[1] += total * total;
    }
    return start;
}

static inline void move_left(const shoal_sweep *sweep, shoal_criterion criterion, shoal_pair item,
                             sides *now) {
    const int32_t weight = (int32_t)item.value, target = (int32_t)(item.value >> 32);
    now->weight += weight;
    if (criterion == SHOAL_VARIANCE) {
        now->target += target;
        return;
    }
    const int64_t left = sweep->left[target] += weight;
    const int64_t parts[2] = {left, sweep->node->channels[target].total - left};
    now->squares[0] += weight * (2 * parts[0] - weight);
    now->squares[1] -= weight * (2 * parts[1] + weight);
    for (int side = 0; criterion == SHOAL_ENTROPY && side < 2; side++) {
        const double after = times_log(parts[side]);
        now->logs += after - sweep->logs[side][target];
        sweep->logs[side][target] = after;
    }
}

static inline double gain_of(const shoal_node_sums *node, shoal_criterion criterion,
                             const sides *now, double whole) {
    const double left = (double)now->weight, right = (double)(node->weight - now->weight);
    if (criterion == SHOAL_ENTROPY)
        return now->logs - times_log(now->weight) - times_log(node->weight - now->weight);
    if (criterion == SHOAL_GINI)
        return ((double)now->squares[0] * right + (double)now->squares[1] * left) / (left * right) -
               whole;
    const double departure = (double)now->target - left * whole;
    return departure * departure * node->weight / (left * right);
}

/* Moves the items from `first` left in turn. Those before it stay on the right. */
static inline void try_cuts(const shoal_sweep *sweep, shoal_criterion criterion, int32_t first,
                            shoal_gap_side gaps, shoal_exact_cut *best) {
    const shoal_node_sums node = *sweep->node;
    const shoal_pair *items = sweep->items;
    sides now = start_sides(sweep);
    /* The node's purity, or its mean. */
    const double whole =
        (double)(criterion == SHOAL_GINI ? now.squares[1] : node.channels->total) / node.weight;
    const int32_t end = (int32_t)shoal_min(node.rows - 1, first + node.rows - node.min_leaf);
    double most = best->gain;
    int32_t last = -1;
    for (int32_t i = first; i < end; i++) {
        move_left(sweep, criterion, items[i], &now);
        if (items[i].key == items[i + 1].key || i + 1 - first < node.min_leaf)
            continue;
        const double gain = gain_of(&node, criterion, &now, whole);
        last = gain > most ? i : last;
        most = gain > most ? gain : most;
    }
    if (last < 0)
        return;
    *best = (shoal_exact_cut){.gain = fmax(most, 0), .parts_gaps = !items[last].key, .gaps = gaps};
    if (!best->parts_gaps)
        best->bound = shoal_between(shoal_number_of_key(items[last].key),
                                    shoal_number_of_key(items[last + 1].key));
}

static void try_all_cuts(const shoal_sweep *sweep, int32_t first, shoal_gap_side gaps,
                         shoal_exact_cut *best) {
    if (sweep->node->criterion == SHOAL_GINI)
        try_cuts(sweep, SHOAL_GINI, first, gaps, best);
    else if (sweep->node->criterion == SHOAL_ENTROPY)
        try_cuts(sweep, SHOAL_ENTROPY, first, gaps, best);
    else
        try_cuts(sweep, SHOAL_VARIANCE, first, gaps, best);
}

shoal_exact_cut shoal_sweep_column(shoal_sweep *sweep, const shoal_node_rows *node,
                                   int64_t column) {
    sweep->node = &node->sums;
    const int32_t gaps = list_items(sweep, node, column);
    shoal_exact_cut best = {.gain = -1};
    try_all_cuts(sweep, 0, gaps ? SHOAL_GAPS_LEFT : SHOAL_NO_GAPS, &best);
    if (gaps)
        try_all_cuts(sweep, gaps, SHOAL_GAPS_RIGHT, &best);
    return best;
}

void shoal_find_sides(const shoal_binned_table *table, const shoal_node_rows *node, int64_t column,
                      shoal_exact_cut cut, uint8_t *is_right) {
    for (int32_t i = 0; i < node->sums.rows; i++) {
        const double value = table->values[node->drawn[i].row * table->columns + column];
        is_right[i] =
            isnan(value) ? cut.gaps == SHOAL_GAPS_RIGHT : value > cut.bound || cut.parts_gaps;
    }
}
