#include "algorithms/trees/forest/out_of_bag.h"

#include "algorithms/kernels/trees/descent.h"
#include "algorithms/trees/exact/descend.h"
#include "algorithms/trees/forest/bag.h"
#include "algorithms/trees/walking/sparse_descent.h"
#include "algorithms/votes.h"
#include "mpi/block_sum.h"

#include <math.h>

enum { LOSS, WEIGHT, TOTALS };

/* What the trees so far say about each local row. */
typedef struct verdicts {
    const shoal_binned_table *table;
    shoal_partition rows;
    int64_t own_first; /* of those rows in the table */
    double *sums, *losses;
    int32_t *voters, *leaders; /* the likeliest class */
    uint8_t *draws;
    shoal_sparse_descent *sparse; /* NULL for a dense table */
} verdicts;

/* Gives the row's loss: 1 for a wrong class, or the squared error. */
static double add_verdict(const verdicts *so_far, const shoal_tree *tree, int64_t local,
                          uint32_t outcome) {
    const shoal_binned_table *table = so_far->table;
    const int64_t row = so_far->own_first + local;
    double *sums = so_far->sums + local * shoal_outputs(table->classes);
    shoal_add_outcome(tree, outcome, sums);
    so_far->voters[local]++;
    if (!table->classes) {
        const double error =
            (sums[0] / so_far->voters[local] - table->numbers[row]) * table->per_unit;
        return error * error;
    }
    const int32_t leader = outcome < table->classes
                               ? shoal_leader_after(sums, so_far->leaders[local], (int32_t)outcome)
                               : shoal_likeliest_class(sums, table->classes);
    so_far->leaders[local] = leader;
    return leader != table->labels[row];
}

/* Adds a tree's verdicts on some rows from local row `first`, and what they change in the totals.
 * It finds the outcomes unless they are `known`. */
static void hear_tree(const verdicts *so_far, const shoal_tree *tree, const uint32_t *known,
                      int64_t first, int64_t count, double *changes) {
    const shoal_binned_table *table = so_far->table;
    const int64_t table_first = so_far->own_first + first;
    uint16_t left_out[SHOAL_WALK_ROWS] = {0};
    int64_t walking = 0;
    for (int64_t row = 0; row < count; row++) {
        left_out[walking] = (uint16_t)row;
        walking += so_far->draws[first + row] == 0;
    }
    uint32_t found[SHOAL_WALK_ROWS];
    if (tree->bounds) {
        const int64_t cell = table_first * table->columns;
        const shoal_rows rows = {count, table->columns, SHOAL_FLOAT64,
                                 .values = table->values + cell};
        shoal_descend_by_bounds(tree, &rows, table->bins + cell, so_far->draws + first, found);
    } else if (!known) {
        const shoal_binned_rows rows = {table->bins + table_first * table->columns, table->columns,
                                        table->has_gaps};
        SHOAL_KERNELS(descent)->find_outcomes(tree, &rows, left_out, walking, found);
    }
    const uint32_t *outcomes = known ? known + first : found;
    double more_loss = 0, more_weight = 0;
    for (int64_t i = 0; i < walking; i++) {
        const int64_t local = first + left_out[i], row = table_first + left_out[i];
        const double weight = table->weights ? table->weights[row] : 1;
        if (weight == 0)
            continue;
        const double loss = weight * add_verdict(so_far, tree, local, outcomes[left_out[i]]);
        more_loss += loss - so_far->losses[local];
        more_weight += weight * (so_far->voters[local] == 1);
        so_far->losses[local] = loss;
    }
    changes[LOSS] += more_loss;
    changes[WEIGHT] += more_weight;
}

static void hear_tree_on_all_rows(const verdicts *so_far, const shoal_ensemble *forest,
                                  int64_t index, uint64_t seed, shoal_block_sum *changes) {
    const shoal_tree tree = shoal_ensemble_tree(forest, index);
    const shoal_partition rows = so_far->rows;
    shoal_draw_bag(so_far->table, seed, index, rows.first, rows.local, so_far->draws);
    const uint32_t *known =
        so_far->sparse ? shoal_descend_sparse(so_far->sparse, &tree, so_far->draws) : NULL;
    for (int64_t first = 0; first < rows.local; first += rows.block) {
        const int64_t end = shoal_min(first + rows.block, rows.local);
        double *block_changes = shoal_block_sum_next(changes);
        for (int64_t at = first; at < end; at += SHOAL_WALK_ROWS)
            hear_tree(so_far, &tree, known, at, shoal_min(SHOAL_WALK_ROWS, end - at),
                      block_changes);
    }
}

static shoal_sparse_descent *descent_for(shoal_arena *arena, const shoal_ensemble *forest,
                                         shoal_sparse_bins all, int64_t first, int64_t count) {
    if (!all.starts)
        return NULL;
    all.starts += first;
    return shoal_new_sparse_descent(arena, all, count, forest->columns);
}

shoal_status shoal_score_out_of_bag(shoal_fitting *fitting, const shoal_binned_table *table,
                                    const shoal_ensemble *forest) {
    SHOAL_SCRATCH(scratch, fitting->world);
    const shoal_partition rows = fitting->table->rows;
    const verdicts so_far = {
        .table = table,
        .rows = rows,
        .own_first = rows.first - table->first_row,
        .sums = SHOAL_NEW(scratch, double, rows.local *shoal_outputs(table->classes)),
        .losses = SHOAL_NEW(scratch, double, rows.local),
        .voters = SHOAL_NEW(scratch, int32_t, rows.local),
        .leaders = SHOAL_RESERVE(scratch, int32_t, rows.local),
        .draws = SHOAL_NEW(scratch, uint8_t, rows.local),
        .sparse =
            descent_for(scratch, forest, table->sparse, rows.first - table->first_row, rows.local)};
    shoal_block_sum *changes = shoal_block_sum_new(scratch, &rows, TOTALS, NULL);
    TRY(shoal_agree(fitting->world));
    const char *name = table->classes ? "oob_accuracy" : "oob_rmse";
    double loss = 0, weight = 0, score = 0;
    for (int64_t index = 0; index < forest->trees; index++) {
        hear_tree_on_all_rows(&so_far, forest, index, fitting->seed, changes);
        const double *change = shoal_block_sum_total(changes);
        loss = fmax(loss + change[LOSS], 0);
        weight += change[WEIGHT];
        score = table->classes ? 1 - loss / weight : sqrt(loss / weight) / table->per_unit;
        shoal_record_add(&fitting->history, name, score);
    }
    if (weight > 0)
        shoal_record_add(&fitting->metrics, name, score);
    return shoal_agree(fitting->world);
}
