/* A walk is a chain of loads that each wait for the last, with branches that cannot be foreseen.
 * So many rows descend together, a level at a time and without branches, and their loads overlap.
 * One tree serves a large batch of rows before the next is brought into the cache. */
#include "algorithms/trees/walk.h"

enum { BATCH_BYTES = 8 << 20, STEPS = 4 };

typedef struct walker {
    const uint8_t *bins;
    uint32_t row, node;
} walker;

/* The first two are for trees without sets and rows without gaps. */
typedef enum step_kind { NARROW_STEP, WIDE_STEP, FULL_STEP } step_kind;

static inline __attribute__((always_inline)) uint32_t
take_step(const shoal_tree *tree, step_kind kind, uint32_t at, const uint8_t *bins) {
    if (kind == NARROW_STEP) {
        const uint32_t word = tree->words[at];
        const uint8_t bin = bins[word >> (SHOAL_LINK_SHIFT + tree->link_bits + 1)];
        return (word + bin) >> SHOAL_LINK_SHIFT & ((1u << tree->link_bits) - 1);
    }
    const shoal_node node = shoal_node_at(tree, at);
    const uint8_t bin = bins[shoal_node_column(node)];
    return kind == WIDE_STEP ? shoal_node_link(node + bin) : shoal_next_node(tree, node, bin);
}

/* Takes each walker STEPS levels down, and keeps those that have not stopped. */
static inline __attribute__((always_inline)) int64_t descend(const shoal_tree *tree, step_kind kind,
                                                             walker *restrict walkers,
                                                             int64_t count,
                                                             uint32_t *restrict outcomes) {
    const uint32_t first_stop = (uint32_t)shoal_first_stop(tree);
    for (int step = 1; step < STEPS; step++)
#pragma GCC unroll 4
        for (walker *one = walkers; one < walkers + count; one++)
            one->node = take_step(tree, kind, one->node, one->bins);
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint8_t *bins = walkers[i].bins;
        const uint32_t row = walkers[i].row, node = take_step(tree, kind, walkers[i].node, bins);
        outcomes[row] = node - first_stop;
        walkers[kept] = (walker){bins, row, node};
        kept += node < first_stop;
    }
    return kept;
}

void shoal_walk(const shoal_tree *tree, const shoal_binned_rows *rows, const uint16_t *chosen,
                int64_t count, uint32_t outcomes[SHOAL_WALK_ROWS]) {
    const shoal_tree own = *tree;
    walker walkers[SHOAL_WALK_ROWS];
    for (int64_t i = 0; i < count; i++)
        walkers[i] = (walker){.bins = rows->bins + chosen[i] * rows->columns, .row = chosen[i]};
    while (count)
        if (rows->may_have_gaps || own.set_count)
            count = descend(&own, FULL_STEP, walkers, count, outcomes);
        else if (own.link_bits == SHOAL_WIDE_LINK_BITS)
            count = descend(&own, WIDE_STEP, walkers, count, outcomes);
        else
            count = descend(&own, NARROW_STEP, walkers, count, outcomes);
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
