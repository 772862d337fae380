/* A walk is a chain of loads that each wait for the last, with branches that cannot be foreseen.
 * So many rows descend together, a level at a time and without branches, and their loads overlap.
 * One tree serves a large batch of rows before the next is brought into the cache. */
#include "algorithms/trees/walk.h"

enum { BATCH_BYTES = 8 << 20, STEPS = 3, POLLED = 32 };

#define WALK_INLINE static inline __attribute__((always_inline))

/* The first two are for trees without sets and rows without gaps. */
typedef enum step_kind { NARROW_STEP, WIDE_STEP, FULL_STEP } step_kind;

/* Each holds its node and not that node's place, so that a step ends with the load that may miss
 * the cache, and nothing but a store waits for it. */
typedef struct walkers {
    const uint8_t *bins[SHOAL_WALK_ROWS];
    shoal_node nodes[SHOAL_WALK_ROWS]; /* or their narrow words */
    uint16_t rows[SHOAL_WALK_ROWS];
} walkers;

WALK_INLINE shoal_node node_at(const shoal_tree *tree, step_kind kind, uint32_t at) {
    return kind == NARROW_STEP ? tree->words[at] : shoal_node_at(tree, at);
}

WALK_INLINE uint32_t link_of(const shoal_tree *tree, step_kind kind, shoal_node node) {
    return shoal_node_link(node) & (kind == NARROW_STEP ? (1u << tree->link_bits) - 1 : UINT32_MAX);
}

WALK_INLINE shoal_node take_step(const shoal_tree *tree, step_kind kind, shoal_node node,
                                 const uint8_t *bins) {
    const uint8_t bin = bins[kind == NARROW_STEP ? node >> (SHOAL_LINK_SHIFT + tree->link_bits + 1)
                                                 : (uint64_t)shoal_node_column(node)];
    return node_at(tree, kind,
                   kind == FULL_STEP ? shoal_next_node(tree, node, bin)
                                     : link_of(tree, kind, node + bin));
}

/* Dropping those that have arrived costs more than a step, so it waits for a third of a poll. */
WALK_INLINE bool have_many_arrived(const shoal_tree *tree, step_kind kind, const walkers *all,
                                   int64_t count, uint32_t first_stop) {
    const int64_t polled = shoal_min(count, POLLED);
    int64_t arrived = 0;
    for (int64_t i = 0; i < polled; i++)
        arrived += link_of(tree, kind, all->nodes[i]) >= first_stop;
    return 3 * arrived >= polled;
}

WALK_INLINE void descend(shoal_tree tree, step_kind kind, walkers *restrict all, int64_t count,
                         uint32_t *restrict outcomes) {
    const uint32_t first_stop = (uint32_t)shoal_first_stop(&tree);
    for (int64_t i = 0; i < count; i++)
        all->nodes[i] = node_at(&tree, kind, 0);
    while (count) {
        for (int step = 0; step < STEPS; step++)
#pragma GCC unroll 4
            for (int64_t i = 0; i < count; i++)
                all->nodes[i] = take_step(&tree, kind, all->nodes[i], all->bins[i]);
        if (!have_many_arrived(&tree, kind, all, count, first_stop))
            continue;
        int64_t kept = 0;
        for (int64_t i = 0; i < count; i++) {
            const shoal_node node = all->nodes[i];
            const uint16_t row = all->rows[i];
            const uint32_t link = link_of(&tree, kind, node);
            outcomes[row] = link - first_stop;
            all->bins[kept] = all->bins[i];
            all->nodes[kept] = node;
            all->rows[kept] = row;
            kept += link < first_stop;
        }
        count = kept;
    }
}

void shoal_walk(const shoal_tree *tree, const shoal_binned_rows *rows, const uint16_t *chosen,
                int64_t count, uint32_t outcomes[SHOAL_WALK_ROWS]) {
    walkers all;
    memcpy(all.rows, chosen, (size_t)count * sizeof *chosen);
    for (int64_t i = 0; i < count; i++)
        all.bins[i] = rows->bins + chosen[i] * rows->columns;
    if (rows->may_have_gaps || tree->set_count)
        descend(*tree, FULL_STEP, &all, count, outcomes);
    else if (tree->link_bits == SHOAL_WIDE_LINK_BITS)
        descend(*tree, WIDE_STEP, &all, count, outcomes);
    else
        descend(*tree, NARROW_STEP, &all, count, outcomes);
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
