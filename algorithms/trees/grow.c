#include "algorithms/trees/grow.h"

#include <string.h>

typedef struct pending_node {
    int32_t node, depth;
    int32_t first, count; /* of the drawn rows */
} pending_node;

struct shoal_grower {
    shoal_arena *arena;
    const shoal_binned_table *table;
    shoal_growth growth;
    shoal_splitter *splitter;
    shoal_node_rows rows;
    shoal_drawn_row *drawn, *spare;
    pending_node *pending; /* a stack */

    shoal_node *nodes;
    double *values;
    shoal_bin_set *sets;
    int64_t node_count, value_count, set_count, value_room, set_room;
};

shoal_grower *shoal_new_grower(shoal_arena *arena, const shoal_binned_table *table,
                               shoal_growth growth) {
    shoal_grower *grower = SHOAL_NEW(arena, shoal_grower, 1);
    const int64_t rows = table->usable, most_nodes = 3 * rows + table->classes;
    if (table->classes > SHOAL_MOST_TREE_CLASSES)
        shoal_fail(arena->world, "trees take at most %d classes", SHOAL_MOST_TREE_CLASSES);
    else if (grower)
        *grower = (shoal_grower){
            .arena = arena,
            .table = table,
            .growth = growth,
            .splitter = shoal_new_splitter(arena, table, growth.features),
            .rows = shoal_new_node_rows(arena, table, growth.criterion, growth.min_leaf),
            .drawn = SHOAL_NEW(arena, shoal_drawn_row, rows + SHOAL_CUT_SLACK),
            .spare = SHOAL_NEW(arena, shoal_drawn_row, rows),
            .pending = SHOAL_NEW(arena, pending_node, rows),
            .nodes = SHOAL_NEW(arena, shoal_node, most_nodes)};
    return grower;
}

/* Gives the array with room for `needed` items, or NULL. */
static void *with_room(shoal_arena *arena, void *array, int64_t *room, int64_t needed,
                       size_t size) {
    if (needed <= *room)
        return array;
    *room = 2 * needed;
    return shoal_resize(arena, array, *room, size);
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

/* Until the tree is whole, a leaf's link counts back from the greatest, by its outcome. */
static shoal_node unlinked_leaf(int64_t outcome) {
    return shoal_linking_node(UINT32_MAX - outcome);
}

static void link_leaves(shoal_grower *grower) {
    const int64_t first_stop = grower->node_count, classes = grower->table->classes;
    shoal_node *nodes = grower->nodes;
    for (int64_t at = 0; at < first_stop; at++) {
        const uint32_t link = shoal_node_link(nodes[at]);
        const shoal_node leaf = shoal_linking_node(first_stop + (UINT32_MAX - link));
        nodes[at] ^= (nodes[at] ^ leaf) & -(shoal_node)(link >= first_stop);
    }
    grower->node_count += classes + grower->value_count / shoal_outputs(classes);
    for (int64_t at = first_stop; at < grower->node_count; at++)
        nodes[at] = shoal_linking_node(at);
}

static shoal_node make_leaf(shoal_grower *grower) {
    const shoal_binned_table *table = grower->table;
    if (table->classes && grower->rows.is_pure)
        return unlinked_leaf(grower->rows.drawn[0].label);
    const int64_t outputs = shoal_outputs(table->classes), first = grower->value_count;
    grower->value_count += outputs;
    grower->values = with_room(grower->arena, grower->values, &grower->value_room,
                               grower->value_count, sizeof(double));
    if (grower->values) {
        memset(grower->values + first, 0, (size_t)outputs * sizeof(double));
        shoal_node_values(&grower->rows, table, grower->values + first);
    }
    return unlinked_leaf(table->classes + first / outputs);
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
static shoal_node make_threshold(const shoal_grower *grower, const shoal_split *split,
                                 bool is_right_larger) {
    const int cut = split->cut.threshold;
    uint8_t least_key = SHOAL_LAST_BIN, distance = SHOAL_LAST_BIN;
    for (int64_t i = 0, count = grower->rows.sums.rows; i < count; i++) {
        const uint8_t key = split->keys[i], beyond = (uint8_t)(key - cut - 1);
        least_key = key < least_key ? key : least_key;
        distance = beyond < distance ? beyond : distance;
    }
    const int middle = cut + distance / 2;
    if (split->kind == SHOAL_GAPS_LAST_KEY)
        return shoal_threshold_node(split->column, middle + 1, true, grower->node_count);
    return shoal_threshold_node(split->column, cut == SHOAL_GAP_BIN ? cut : middle,
                                least_key != SHOAL_GAP_BIN && is_right_larger, grower->node_count);
}

/* Categories that no row of the node has follow the larger side. */
static shoal_node make_set(shoal_grower *grower, const shoal_split *split, bool is_right_larger) {
    shoal_bin_set set = {.left_child = (uint64_t)grower->node_count};
    for (int bin = 0; bin <= grower->table->last_bins[split->column]; bin++) {
        const int rank = split->ranks[bin];
        const bool is_right = rank == SHOAL_NO_RANK ? is_right_larger : rank > split->cut.threshold;
        set.goes_right[bin / 64] |= (uint64_t)is_right << bin % 64;
    }
    grower->sets = with_room(grower->arena, grower->sets, &grower->set_room, grower->set_count + 1,
                             sizeof set);
    if (grower->sets)
        grower->sets[grower->set_count] = set;
    return shoal_set_node(split->column, grower->set_count++);
}

/* Makes a leaf, or a split whose two children it writes to `children`. Gives their number. */
static int grow_node(shoal_grower *grower, pending_node at, pending_node *children, double *gains) {
    shoal_node_rows *rows = &grower->rows;
    shoal_set_node_rows(rows, grower->table, grower->drawn + at.first, at.count);
    const bool may_split = !rows->is_pure && at.depth < grower->growth.depth &&
                           at.count / 2 >= grower->growth.min_leaf;
    const shoal_split *split = may_split ? shoal_find_split(grower->splitter, rows) : NULL;
    if (!split) {
        grower->nodes[at.node] = make_leaf(grower);
        return 0;
    }
    gains[split->column] += (double)split->cut.gain * rows->gain_unit;
    const int32_t left = divide_rows(grower, split), right = at.count - left;
    grower->nodes[at.node] = split->kind == SHOAL_RANK_KEY
                                 ? make_set(grower, split, right > left)
                                 : make_threshold(grower, split, right > left);
    const int32_t child = (int32_t)grower->node_count;
    grower->node_count += 2;
    /* The larger child grows first, which puts the likelier path's nodes side by side. */
    children[right > left] = (pending_node){child + 1, at.depth + 1, at.first + left, right};
    children[right <= left] = (pending_node){child, at.depth + 1, at.first, left};
    return 2;
}

static void *copy_of(shoal_arena *arena, const void *items, int64_t count, size_t size) {
    void *copy = shoal_allocate(arena, count, size);
    return copy && items ? memcpy(copy, items, (size_t)count * size) : copy;
}

static int choose_link_bits(const shoal_grower *grower) {
    int bits = SHOAL_MOST_NARROW_LINK_BITS;
    for (int64_t columns = 2; columns < grower->table->columns; columns *= 2)
        bits--;
    return grower->set_count == 0 && grower->node_count <= 1 << bits ? bits : SHOAL_WIDE_LINK_BITS;
}

static const uint32_t *store_nodes(shoal_arena *arena, const shoal_node *nodes, int64_t count,
                                   int link_bits) {
    if (link_bits == SHOAL_WIDE_LINK_BITS)
        return copy_of(arena, nodes, count, sizeof *nodes);
    uint32_t *words = SHOAL_NEW(arena, uint32_t, count);
    for (int64_t at = 0; words && at < count; at++)
        words[at] = shoal_narrow_node(nodes[at], link_bits);
    return words;
}

shoal_tree shoal_grow_tree(shoal_arena *arena, shoal_grower *grower, const uint8_t *draws,
                           shoal_random random, double *gains) {
    shoal_reset_splitter(grower->splitter, random);
    grower->node_count = 1;
    grower->value_count = grower->set_count = 0;
    grower->pending[0] = (pending_node){.count = list_drawn_rows(grower, draws)};
    for (int64_t waiting = 1; waiting && !shoal_has_failed(arena->world);) {
        waiting--;
        waiting += grow_node(grower, grower->pending[waiting], grower->pending + waiting, gains);
    }
    link_leaves(grower);
    const int link_bits = choose_link_bits(grower);
    const shoal_tree tree = {
        .classes = grower->table->classes,
        .node_count = grower->node_count,
        .value_count = grower->value_count,
        .set_count = grower->set_count,
        .link_bits = link_bits,
        .words = store_nodes(arena, grower->nodes, grower->node_count, link_bits),
        .values = copy_of(arena, grower->values, grower->value_count, sizeof(double)),
        .sets = copy_of(arena, grower->sets, grower->set_count, sizeof(shoal_bin_set))};
    return shoal_has_failed(arena->world) ? (shoal_tree){0} : tree;
}
