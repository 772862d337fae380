/* A walk is a chain of loads that each wait for the last, with branches that cannot be foreseen.
 * So many rows descend together, a level at a time and without branches, and their loads overlap.
 * One tree serves a large batch of rows before the next is brought into the cache. */
#include "algorithms/trees/walk.h"

enum { BATCH_BYTES = 8 << 20 };

/* Moves each row one level down, and lists in `staying` those that have not left a leaf. */
static inline __attribute__((always_inline)) int64_t
descend(const shoal_tree *tree, const shoal_binned_rows *rows, bool is_plain,
        const uint16_t *restrict walking, int64_t count, uint32_t *restrict places,
        uint16_t *restrict staying) {
    const shoal_node *nodes = tree->nodes;
    const uint8_t *bins = rows->bins;
    const int64_t columns = rows->columns;
    int64_t stayed = 0;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
        const uint16_t row = walking[i];
        const shoal_node node = nodes[places[row]];
        const uint8_t bin = bins[row * columns + shoal_node_column(node)];
        const uint32_t next =
            is_plain ? shoal_node_link(node + bin) : shoal_next_node(tree, node, bin);
        places[row] = next;
        staying[stayed] = row;
        stayed += next < SHOAL_LEAF;
    }
    return stayed;
}

void shoal_walk(const shoal_tree *tree, const shoal_binned_rows *rows, const uint16_t *chosen,
                int64_t count, uint32_t outcomes[SHOAL_WALK_ROWS]) {
    const bool is_plain = !rows->may_have_gaps && tree->set_count == 0;
    for (int row = 0; row < SHOAL_WALK_ROWS; row++)
        outcomes[row] = 0;
    uint16_t lists[2][SHOAL_WALK_ROWS];
    const uint16_t *walking = chosen;
    for (int turn = 0; count; turn = !turn) {
        count = is_plain ? descend(tree, rows, true, walking, count, outcomes, lists[turn])
                         : descend(tree, rows, false, walking, count, outcomes, lists[turn]);
        walking = lists[turn];
    }
    for (int row = 0; row < SHOAL_WALK_ROWS; row++)
        outcomes[row] -= SHOAL_LEAF;
}

static void add_tree(const shoal_tree *tree, shoal_binned_rows rows, int64_t count, double *sums) {
    const int64_t outputs = shoal_outputs(tree->classes);
    uint16_t all[SHOAL_WALK_ROWS];
    for (int row = 0; row < SHOAL_WALK_ROWS; row++)
        all[row] = (uint16_t)row;
    for (int64_t first = 0; first < count; first += SHOAL_WALK_ROWS) {
        const int64_t walking = shoal_min(SHOAL_WALK_ROWS, count - first);
        uint32_t outcomes[SHOAL_WALK_ROWS];
        shoal_walk(tree, &rows, all, walking, outcomes);
        for (int64_t row = 0; row < walking; row++)
            shoal_add_outcome(tree, outcomes[row], sums + (first + row) * outputs);
        rows.bins += walking * rows.columns;
    }
}

shoal_status shoal_sum_trees(shoal_world *world, const shoal_ensemble *ensemble,
                             const shoal_table *table, double *sums) {
    SHOAL_SCRATCH(scratch, world);
    const shoal_binning binning = shoal_ensemble_binning(ensemble);
    const int64_t columns = ensemble->columns, outputs = shoal_outputs(ensemble->leaf_classes);
    const int64_t local = table->rows.local, block = table->rows.block;
    const int64_t batch = shoal_round_up(shoal_pieces(BATCH_BYTES, columns + 8 * outputs), block);
    uint8_t *bins = SHOAL_NEW(scratch, uint8_t, shoal_min(batch, local) * columns);
    TRY(shoal_agree(world));
    for (int64_t first = 0; first < local; first += batch) {
        const int64_t count = shoal_min(batch, local - first);
        shoal_binned_rows binned = {.bins = bins, .columns = columns};
        for (int64_t done = 0; done < count; done += block) {
            const shoal_rows rows = shoal_table_block(table, first + done);
            binned.may_have_gaps |=
                shoal_bin_rows(&binning, table->column, &rows, bins + done * columns);
        }
        for (int64_t index = 0; index < ensemble->trees; index++) {
            const shoal_tree tree = shoal_ensemble_tree(ensemble, index);
            add_tree(&tree, binned, count, sums + first * outputs);
        }
    }
    return shoal_agree(world);
}
