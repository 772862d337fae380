/* A group of trees that fits in the cache serves a large batch of rows before the next is read. */
#include "algorithms/trees/walking/walk.h"

#include "algorithms/kernels/trees/descent.h"
#include "algorithms/trees/exact/descend.h"
#include "algorithms/trees/walking/bitmap_walk.h"
#include "algorithms/trees/walking/sparse_descent.h"

enum { BATCH_BYTES = 8 << 20, GROUP_WORDS = 96 << 10 };

/* Sparse rows are not spread out over more columns than this. */
enum { MOST_SPREAD_COLUMNS = 1024 };

static void add_outcomes(shoal_tree tree, const uint32_t *outcomes, int64_t count, double *sums,
                         int64_t outputs) {
    if (tree.classes)
        for (int64_t row = 0; row < count; row++)
            shoal_add_outcome(&tree, outcomes[row], sums + row * outputs);
    else
        for (int64_t row = 0; row < count; row++)
            sums[row * outputs] += tree.vote * tree.values[outcomes[row]];
}

static void add_tree(shoal_tree tree, const shoal_binned_rows *rows, int64_t count, double *sums,
                     int64_t outputs) {
    uint32_t outcomes[SHOAL_WALK_ROWS];
    SHOAL_KERNELS(descent)->find_outcomes(&tree, rows, NULL, count, outcomes);
    add_outcomes(tree, outcomes, count, sums, outputs);
}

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
            add_tree(shoal_ensemble_tree(ensemble, index), &rows, walking,
                     sums + row * outputs + shoal_output_of(ensemble, index), outputs);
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
        for (int64_t row = first; row < first + count; row++)
            memcpy(sums + row * outputs, ensemble->base, (size_t)outputs * sizeof *sums);
        for (int64_t index = 0; index < ensemble->trees;)
            index = add_group(ensemble, index, binned, count, sums + first * outputs);
    }
}

static shoal_status sum_held(shoal_arena *arena, const shoal_ensemble *ensemble,
                             const shoal_table *table, double *sums) {
    const int64_t outputs = ensemble->outputs;
    shoal_held_bins *held = NULL;
    TRY(shoal_hold_bins(arena, ensemble, table, &held));
    for (int64_t row = 0; row < table->rows.local; row++)
        memcpy(sums + row * outputs, ensemble->base, (size_t)outputs * sizeof *sums);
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
    shoal_tested tested = shoal_find_tested(scratch, ensemble, table);
    TRY(shoal_agree(world));
    if (table->is_sparse && tested.count > MOST_SPREAD_COLUMNS &&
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

struct shoal_held_bins {
    shoal_binned_rows rows;
    shoal_sparse_descent *sparse; /* in their place, or NULL */
    shoal_rows values;            /* beside them, for trees with bounds */
    int64_t count;
};

shoal_status shoal_hold_bins(shoal_arena *arena, const shoal_ensemble *ensemble,
                             const shoal_table *table, shoal_held_bins **held) {
    const shoal_binning binning = shoal_ensemble_binning(ensemble);
    const int64_t columns = ensemble->columns, count = table->rows.local;
    *held = SHOAL_NEW(arena, shoal_held_bins, 1);
    if (table->is_sparse && columns > MOST_SPREAD_COLUMNS && !ensemble->bound_count) {
        shoal_sparse_bins sparse;
        TRY(shoal_bin_sparse_table(arena, table, &binning, &sparse));
        **held = (shoal_held_bins){
            .sparse = shoal_new_sparse_descent(arena, sparse, count, columns), .count = count};
        return shoal_agree(arena->world);
    }
    uint8_t *bins = SHOAL_NEW(arena, uint8_t, count * columns);
    TRY(shoal_agree(arena->world));
    **held = (shoal_held_bins){.rows = {.bins = bins, .columns = columns}, .count = count};
    if (ensemble->bound_count)
        TRY(shoal_table_hold(arena, table, &(*held)->values));
    for (int64_t first = 0; first < count; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        (*held)->rows.may_have_gaps |=
            shoal_bin_rows(&binning, table->column, &rows, bins + first * columns);
    }
    return shoal_agree(arena->world);
}

void shoal_add_tree(const shoal_held_bins *held, const shoal_tree *tree, double *sums,
                    int64_t stride) {
    if (held->sparse) {
        add_outcomes(*tree, shoal_descend_sparse(held->sparse, tree, NULL), held->count, sums,
                     stride);
        return;
    }
    shoal_binned_rows rows = held->rows;
    for (int64_t row = 0; row < held->count; row += SHOAL_WALK_ROWS) {
        const int64_t walking = shoal_min(SHOAL_WALK_ROWS, held->count - row);
        if (tree->bounds) {
            uint32_t outcomes[SHOAL_WALK_ROWS];
            const shoal_rows values = shoal_rows_slice(&held->values, row, walking);
            shoal_descend_by_bounds(tree, &values, rows.bins, NULL, outcomes);
            add_outcomes(*tree, outcomes, walking, sums + row * stride, stride);
        } else {
            add_tree(*tree, &rows, walking, sums + row * stride, stride);
        }
        rows.bins += walking * rows.columns;
    }
}
