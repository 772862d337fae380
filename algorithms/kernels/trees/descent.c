/* A walk is a chain of loads that each wait for the last, with branches that cannot be foreseen.
 * So many rows descend together, a level at a time and without branches, and their loads overlap.
 */
#include "algorithms/kernels/trees/descent.h"

#include "algorithms/kernels/lanes.h"

enum { LEAST_STEPS = 3, POLLED = 32 };

/* Narrow trees have no sets. NARROW_STEP and WIDE_STEP know neither sets nor gaps. */
typedef enum step_kind { NARROW_STEP, NARROW_STEP_WITH_GAPS, WIDE_STEP, FULL_STEP } step_kind;

/* Each holds its node and not that node's place, so that a step ends with the load that may miss
 * the cache, and nothing but a store waits for it. */
typedef struct walkers {
    const uint8_t *bins[SHOAL_WALK_ROWS];
    shoal_node nodes[SHOAL_WALK_ROWS]; /* or their narrow words */
    uint16_t rows[SHOAL_WALK_ROWS];
    uint32_t first_stop;
} walkers;

KERNEL_INLINE shoal_node node_at(const shoal_tree *tree, step_kind kind, uint32_t at) {
    return kind < WIDE_STEP ? tree->words[at] : shoal_wide_node_at(tree, at);
}

KERNEL_INLINE uint32_t link_of(const shoal_tree *tree, step_kind kind, shoal_node node) {
    if (kind >= WIDE_STEP)
        return shoal_node_link(node);
#if defined(X86) && defined(__BMI__)
    return _bextr_u32((uint32_t)node, SHOAL_LINK_SHIFT, (unsigned)tree->link_bits);
#else
    return shoal_node_link(node) & ((1u << tree->link_bits) - 1);
#endif
}

KERNEL_INLINE shoal_node take_step(const shoal_tree *tree, step_kind kind, shoal_node node,
                                   const uint8_t *bins) {
    const int gap_shift = SHOAL_LINK_SHIFT + tree->link_bits; /* if the node is narrow */
    uint8_t bin =
        bins[kind < WIDE_STEP ? node >> (gap_shift + 1) : (uint64_t)shoal_node_column(node)];
    if (kind == NARROW_STEP_WITH_GAPS)
        bin = (uint8_t)(bin - ((node >> gap_shift & 1) > bin));
    return node_at(tree, kind,
                   kind == FULL_STEP ? shoal_next_node(tree, node, bin)
                                     : link_of(tree, kind, node + bin));
}

/* Whether a third of the first few are at their leaves. */
KERNEL_INLINE bool have_many_arrived(const shoal_tree *tree, step_kind kind, const walkers *all,
                                     int64_t count) {
    const int64_t polled = shoal_min(count, POLLED);
    int64_t arrived = 0;
    for (int64_t i = 0; i < polled; i++)
        arrived += link_of(tree, kind, all->nodes[i]) >= all->first_stop;
    return 3 * arrived >= polled;
}

/* Steps until many have arrived. Dropping those costs more than the steps that they waste. With
 * `columns`, the walkers are consecutive rows of that length. */
KERNEL_INLINE void advance(const shoal_tree *tree, step_kind kind, walkers *restrict all,
                           int64_t count, int64_t columns) {
    int steps = 0;
    do {
        const uint8_t *row = all->bins[0];
#pragma GCC unroll 8
        for (int64_t i = 0; i < count; i++, row += columns)
            all->nodes[i] = take_step(tree, kind, all->nodes[i], columns ? row : all->bins[i]);
    } while (++steps < LEAST_STEPS || !have_many_arrived(tree, kind, all, count));
}

/* Gives the number of walkers that are left. */
KERNEL_INLINE int64_t drop_arrived(const shoal_tree *tree, step_kind kind, walkers *restrict all,
                                   int64_t count, uint32_t *restrict outcomes) {
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        const shoal_node node = all->nodes[i];
        const uint16_t row = all->rows[i];
        const uint32_t link = link_of(tree, kind, node);
        outcomes[row] = link - all->first_stop;
        all->bins[kept] = all->bins[i];
        all->nodes[kept] = node;
        all->rows[kept] = row;
        kept += link < all->first_stop;
    }
    return kept;
}

KERNEL_INLINE void descend(shoal_tree tree, step_kind kind, shoal_binned_rows rows,
                           const uint16_t *chosen, int64_t count, uint32_t *restrict outcomes) {
    walkers all;
    all.first_stop = (uint32_t)shoal_first_stop(&tree);
    for (int64_t i = 0; i < count; i++) {
        all.rows[i] = chosen ? chosen[i] : (uint16_t)i;
        all.bins[i] = rows.bins + (uint64_t)all.rows[i] * (uint32_t)rows.columns;
        all.nodes[i] = node_at(&tree, kind, 0);
    }
    if (count > 0 && !chosen && rows.columns) {
        advance(&tree, kind, &all, count, rows.columns);
        count = drop_arrived(&tree, kind, &all, count, outcomes);
    }
    while (count > 0) {
        advance(&tree, kind, &all, count, 0);
        count = drop_arrived(&tree, kind, &all, count, outcomes);
    }
}

static void find_outcomes(const shoal_tree *tree, const shoal_binned_rows *rows,
                          const uint16_t *chosen, int64_t count,
                          uint32_t outcomes[SHOAL_WALK_ROWS]) {
    const bool is_narrow = tree->link_bits != SHOAL_WIDE_LINK_BITS;
    if (is_narrow && rows->may_have_gaps)
        descend(*tree, NARROW_STEP_WITH_GAPS, *rows, chosen, count, outcomes);
    else if (is_narrow)
        descend(*tree, NARROW_STEP, *rows, chosen, count, outcomes);
    else if (rows->may_have_gaps || tree->set_count)
        descend(*tree, FULL_STEP, *rows, chosen, count, outcomes);
    else
        descend(*tree, WIDE_STEP, *rows, chosen, count, outcomes);
}

SHOAL_DEFINE_KERNELS(descent) = {.find_outcomes = find_outcomes};
