#include "algorithms/trees/walking/held_bins.h"

#include "algorithms/trees/exact/descend.h"
#include "algorithms/trees/walking/sparse_descent.h"

void shoal_add_outcomes(shoal_tree tree, const uint32_t *outcomes, int64_t count, double *sums,
                        int64_t outputs) {
    if (tree.classes)
        for (int64_t row = 0; row < count; row++)
            shoal_add_outcome(&tree, outcomes[row], sums + row * outputs);
    else
        for (int64_t row = 0; row < count; row++)
            sums[row * outputs] += tree.vote * tree.values[outcomes[row]];
}

void shoal_add_tree_to_tile(shoal_tree tree, const shoal_binned_rows *rows, int64_t count,
                            double *sums, int64_t outputs) {
    uint32_t outcomes[SHOAL_WALK_ROWS];
    SHOAL_KERNELS(descent)->find_outcomes(&tree, rows, NULL, count, outcomes);
    shoal_add_outcomes(tree, outcomes, count, sums, outputs);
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
    if (table->is_sparse && columns > SHOAL_MOST_SPREAD_COLUMNS && !ensemble->bound_count) {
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
        shoal_add_outcomes(*tree, shoal_descend_sparse(held->sparse, tree, NULL), held->count, sums,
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
            shoal_add_outcomes(*tree, outcomes, walking, sums + row * stride, stride);
        } else {
            shoal_add_tree_to_tile(*tree, &rows, walking, sums + row * stride, stride);
        }
        rows.bins += walking * rows.columns;
    }
}
