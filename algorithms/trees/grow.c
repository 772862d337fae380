#include "algorithms/trees/grow.h"

#include "algorithms/trees/reserves.h"
#include "algorithms/trees/sparse_node.h"

#include <string.h>

typedef struct pending_node {
    int32_t node, depth;
    int32_t first, count; /* of the drawn rows */
} pending_node;

struct shoal_grower {
    const shoal_binned_table *table;
    shoal_growth growth;
    shoal_splitter *splitter;
    shoal_node_rows rows;
    shoal_node_rows rest; /* for reserves amid a sparse node's splits */
    shoal_drawn_row *drawn, *spare;
    pending_node *pending; /* a stack */
    shoal_builder *builder;
    shoal_sparse_node *sparse; /* NULL for a dense table */
    uint64_t key;              /* of the tree's random numbers */
};

shoal_grower *shoal_new_grower(shoal_arena *arena, const shoal_binned_table *table,
                               shoal_growth growth) {
    shoal_grower *grower = SHOAL_NEW(arena, shoal_grower, 1);
    const int64_t rows = table->usable;
    if (table->classes > SHOAL_MOST_TREE_CLASSES)
        shoal_fail(arena->world, "trees take at most %d classes", SHOAL_MOST_TREE_CLASSES);
    else if (grower)
        *grower = (shoal_grower){
            .table = table,
            .growth = growth,
            .splitter = shoal_new_splitter(arena, table, growth.features),
            .rows = shoal_new_node_rows(arena, table, growth.criterion, growth.min_leaf),
            .drawn = SHOAL_RESERVE(arena, shoal_drawn_row, rows + SHOAL_CUT_SLACK),
            .spare = SHOAL_RESERVE(arena, shoal_drawn_row, rows),
            .pending = SHOAL_RESERVE(arena, pending_node, rows),
            .sparse = table->sparse.starts
                          ? shoal_new_sparse_node(arena, table, growth.criterion, growth.min_leaf)
                          : NULL,
            .builder = shoal_new_builder(arena, table->columns, table->classes,
                                         growth.reserved_levels > 0 ? 3 * rows : rows)};
    if (grower && grower->sparse && growth.reserved_levels > 0)
        grower->rest = shoal_new_node_rows(arena, table, growth.criterion, growth.min_leaf);
    return grower;
}

static int32_t list_drawn_rows(shoal_grower *grower, const uint8_t *draws) {
    const shoal_binned_table table = *grower->table;
    shoal_drawn_row *drawn = grower->drawn;
    int32_t count = 0;
    for (int64_t i = 0; i < table.usable; i++) {
        const uint32_t row = table.order[i], label = table.labels ? (uint32_t)table.labels[row] : 0;
        const uint8_t times = draws ? draws[row] : 1;
        drawn[count] = (shoal_drawn_row){row, times, label % SHOAL_MOST_TREE_CLASSES};
        count += times > 0;
    }
    return count;
}

static void make_leaf(shoal_grower *grower, const shoal_node_rows *rows, int32_t node) {
    if (grower->table->classes && rows->is_pure)
        shoal_end_in_class(grower->builder, node, rows->drawn[0].label, rows->weight);
    else
        shoal_node_values(rows, grower->table,
                          shoal_end_in_values(grower->builder, node, rows->weight));
}

/* Moves the rows that go left to the front, keeping each side's order, and gives their number. */
static int32_t divide_rows(shoal_grower *grower, const shoal_split *split) {
    shoal_drawn_row *restrict drawn = grower->rows.drawn, *restrict spare = grower->spare;
    const uint8_t *keys = split->keys, threshold = (uint8_t)split->cut.threshold;
    const int64_t count = grower->rows.sums.rows;
    int64_t right = 0;
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; i++) {
        const shoal_drawn_row row = drawn[i];
        drawn[i - right] = row;
        spare[right] = row;
        right += keys[i] > threshold;
    }
    memcpy(drawn + count - right, spare, (size_t)right * sizeof *drawn);
    return (int32_t)(count - right);
}

/* The threshold lies halfway between the two sides' bins. Where no row of the node has a gap,
 * gaps follow the larger side. */
static int32_t make_threshold(const shoal_grower *grower, int32_t node, const shoal_split *split,
                              bool is_right_larger) {
    const int cut = split->cut.threshold;
    uint8_t least_key = SHOAL_LAST_BIN, distance = SHOAL_LAST_BIN;
    for (int64_t i = 0, count = split->key_count; i < count; i++) {
        const uint8_t key = split->keys[i], beyond = (uint8_t)(key - cut - 1);
        least_key = key < least_key ? key : least_key;
        distance = beyond < distance ? beyond : distance;
    }
    const int middle = cut + distance / 2;
    if (split->kind == SHOAL_GAPS_LAST_KEY)
        return shoal_split_at_threshold(grower->builder, node, split->column, middle + 1, true);
    return shoal_split_at_threshold(grower->builder, node, split->column,
                                    cut == SHOAL_GAP_BIN ? cut : middle,
                                    least_key != SHOAL_GAP_BIN && is_right_larger);
}

/* Categories that no row of the node has follow the larger side. */
static int32_t make_set(shoal_grower *grower, int32_t node, const shoal_split *split,
                        bool is_right_larger) {
    uint64_t goes_right[SHOAL_BINS / 64] = {0};
    for (int bin = 0; bin <= grower->table->last_bins[split->column]; bin++) {
        const int rank = split->ranks[bin];
        const bool is_right = rank == SHOAL_NO_RANK ? is_right_larger : rank > split->cut.threshold;
        goes_right[bin / 64] |= (uint64_t)is_right << bin % 64;
    }
    return shoal_split_by_set(grower->builder, node, split->column, goes_right);
}

static int32_t make_bound(const shoal_grower *grower, int32_t node, const shoal_split *split,
                          bool is_right_larger) {
    const shoal_exact_cut cut = split->exact;
    shoal_set_bound(grower->builder, node, cut.bound);
    return shoal_split_at_threshold(
        grower->builder, node, split->column, cut.parts_gaps ? SHOAL_GAP_BIN : 1,
        cut.gaps == SHOAL_NO_GAPS ? is_right_larger : cut.gaps == SHOAL_GAPS_RIGHT);
}

/* Gives the left child. */
static int32_t make_split(shoal_grower *grower, int32_t node, const shoal_split *split,
                          bool is_right_larger, double *gains) {
    gains[split->column] += (double)split->cut.gain * grower->rows.gain_unit;
    if (split->kind == SHOAL_SIDE_KEY)
        return make_bound(grower, node, split, is_right_larger);
    return split->kind == SHOAL_RANK_KEY ? make_set(grower, node, split, is_right_larger)
                                         : make_threshold(grower, node, split, is_right_larger);
}

static bool is_within_limits(const shoal_grower *grower, pending_node at) {
    return at.depth < grower->growth.depth && at.count / 2 >= grower->growth.min_leaf;
}

/* A node's draws do not depend on which others were grown, and so not on the limit of depth. */
static shoal_random random_at(const shoal_grower *grower, pending_node at) {
    return shoal_random_stream(grower->key, (uint32_t)at.depth, (uint64_t)at.first);
}

static void reserve_rest(shoal_grower *grower, pending_node *at) {
    shoal_take_rest(grower->sparse, grower->spare);
    shoal_set_node_rows(&grower->rest, grower->table, grower->spare, at->count);
    make_leaf(grower, &grower->rest, shoal_open_reserve(grower->builder, &at->node));
}

/* This and the next write the nodes that they leave open, and give their number. */
static int32_t split_dense(shoal_grower *grower, pending_node at, pending_node *open,
                           double *gains) {
    const shoal_split *split =
        shoal_find_split(grower->splitter, &grower->rows, random_at(grower, at));
    if (!split)
        return 0;
    const int32_t left = divide_rows(grower, split), right = at.count - left;
    const int32_t child = make_split(grower, at.node, split, right > left, gains);
    /* The larger child grows first, which puts the likelier path's nodes side by side. */
    open[right > left] = (pending_node){child + 1, at.depth + 1, at.first + left, right};
    open[right <= left] = (pending_node){child, at.depth + 1, at.first, left};
    return 2;
}

static int32_t split_sparse(shoal_grower *grower, pending_node at, pending_node *open,
                            double *gains) {
    shoal_sparse_node *node = grower->sparse;
    shoal_set_sparse_node(node, &grower->rows);
    int32_t splits = 0;
    shoal_random random = random_at(grower, at);
    do {
        if (splits && at.depth < grower->growth.reserved_levels)
            reserve_rest(grower, &at);
        const shoal_split *split =
            shoal_find_sparse_split(node, grower->splitter, grower->growth.features, &random);
        if (!split)
            break;
        bool is_right = false;
        const int32_t taken = shoal_take_side(node, split, grower->drawn + at.first, &is_right);
        const int32_t rest = at.count - taken;
        const int32_t child =
            make_split(grower, at.node, split, is_right ? taken > rest : rest > taken, gains);
        open[splits++] = (pending_node){child + is_right, at.depth + 1, at.first, taken};
        at = (pending_node){child + !is_right, at.depth + 1, at.first + taken, rest};
    } while (is_within_limits(grower, at) && !shoal_is_spent(node));
    if (splits == 0)
        return 0;
    shoal_take_rest(node, grower->drawn + at.first);
    open[splits] = at;
    return splits + 1;
}

/* Makes a leaf, or splits whose open children it writes to `open`. Gives their number. */
static int32_t grow_node(shoal_grower *grower, pending_node at, pending_node *open, double *gains) {
    shoal_set_node_rows(&grower->rows, grower->table, grower->drawn + at.first, at.count);
    int32_t opened = 0;
    if (!grower->rows.is_pure && is_within_limits(grower, at)) {
        if (at.depth < grower->growth.reserved_levels)
            make_leaf(grower, &grower->rows, shoal_open_reserve(grower->builder, &at.node));
        opened = grower->sparse ? split_sparse(grower, at, open, gains)
                                : split_dense(grower, at, open, gains);
    }
    if (!opened)
        make_leaf(grower, &grower->rows, at.node);
    return opened;
}

shoal_tree shoal_grow_tree(shoal_arena *arena, shoal_grower *grower, const uint8_t *draws,
                           shoal_random random, double *gains) {
    grower->key = shoal_random_64(&random);
    grower->pending[0] = (pending_node){.count = list_drawn_rows(grower, draws)};
    for (int64_t waiting = 1; waiting && !shoal_has_failed(arena->world);) {
        waiting--;
        waiting += grow_node(grower, grower->pending[waiting], grower->pending + waiting, gains);
    }
    return shoal_finish_tree(arena, grower->builder);
}
