/* A group of trees that fits in the cache serves a large batch of rows before the next is read. */
#include "algorithms/trees/walking/walk.h"

#include "algorithms/trees/walking/bitmap_walk.h"
#include "algorithms/trees/walking/held_bins.h"
#include "algorithms/trees/walking/value_walk.h"

enum { BATCH_BYTES = 8 << 20, GROUP_WORDS = 96 << 10 };

/* Adds the group of trees from `first`, and gives its end. */
static int64_t add_group(const shoal_ensemble *ensemble, int64_t first, shoal_binned_rows rows,
                         int64_t count, double *sums) {
    const int64_t outputs = ensemble->outputs;
    const int64_t last_word = shoal_start_of(ensemble->node_ends, first) + GROUP_WORDS;
    int64_t end = first + 1;
    while (end < ensemble->trees && ensemble->node_ends[end] <= last_word)
        end++;
    for (int64_t row = 0; row < count; row += SHOAL_WALK_ROWS) {
        const int64_t walking = shoal_min(SHOAL_WALK_ROWS, count - row);
        for (int64_t index = first; index < end; index++)
            shoal_add_tree_to_tile(shoal_ensemble_tree(ensemble, index), &rows, walking,
                                   sums + row * outputs + shoal_output_of(ensemble, index),
                                   outputs);
        rows.bins += walking * rows.columns;
    }
    return end;
}

static void sum_by_descent(shoal_arena *arena, shoal_tested *tested, double *sums) {
    const shoal_ensemble *ensemble = &tested->ensemble;
    const int64_t columns = tested->count, outputs = ensemble->outputs;
    const int64_t local = tested->table->rows.local;
    const int64_t batch = shoal_round_up(shoal_pieces(BATCH_BYTES, columns + 8 * outputs), 64);
    uint8_t *bins = SHOAL_NEW(arena, uint8_t, shoal_min(batch, local) * columns);
    for (int64_t first = 0; bins && first < local; first += batch) {
        const int64_t count = shoal_min(batch, local - first);
        shoal_bin_next_rows(tested, count, bins, columns, 1);
        const shoal_binned_rows binned = {bins, columns,
                                          memchr(bins, SHOAL_GAP_BIN, (size_t)(count * columns))};
        shoal_start_sums(ensemble, count, sums + first * outputs);
        for (int64_t index = 0; index < ensemble->trees;)
            index = add_group(ensemble, index, binned, count, sums + first * outputs);
    }
}

static shoal_status sum_held(shoal_arena *arena, const shoal_ensemble *ensemble,
                             const shoal_table *table, double *sums) {
    const int64_t outputs = ensemble->outputs;
    shoal_held_bins *held = NULL;
    TRY(shoal_hold_bins(arena, ensemble, table, &held));
    shoal_start_sums(ensemble, table->rows.local, sums);
    for (int64_t index = 0; index < ensemble->trees; index++) {
        const shoal_tree tree = shoal_ensemble_tree(ensemble, index);
        shoal_add_tree(held, &tree, sums + shoal_output_of(ensemble, index), outputs);
    }
    return shoal_agree(arena->world);
}

shoal_status shoal_sum_trees(shoal_world *world, const shoal_ensemble *ensemble,
                             const shoal_table *table, double *sums) {
    SHOAL_SCRATCH(scratch, world);
    if (ensemble->bound_count)
        return sum_held(scratch, ensemble, table, sums);
    if (shoal_does_value_walk_pay(ensemble, table)) {
        shoal_sum_by_values(scratch, ensemble, table, sums);
        return shoal_agree(world);
    }
    shoal_tested tested = shoal_find_tested(scratch, ensemble, table);
    TRY(shoal_agree(world));
    if (table->is_sparse && tested.count > SHOAL_MOST_SPREAD_COLUMNS &&
        !shoal_do_bitmaps_pay(ensemble, table->rows.global))
        return sum_held(scratch, ensemble, table, sums);
    const shoal_bitmap_walk *by_bitmaps = shoal_do_bitmaps_pay(ensemble, table->rows.local)
                                              ? shoal_plan_bitmap_walk(scratch, &tested)
                                              : NULL;
    TRY(shoal_agree(world));
    if (by_bitmaps)
        shoal_sum_by_bitmaps(by_bitmaps, sums);
    else
        sum_by_descent(scratch, &tested, sums);
    return shoal_agree(world);
}
