/* Sums this rank's rows of a node into a histogram. */
#pragma once

#include "algorithms/trees/sharded/grower.h"

typedef struct shoal_summing {
    const shoal_shard *shard;
    int64_t classes;
    shoal_row_targets targets;
    shoal_cell_packing packing;
    bool spills;       /* rows are summed in `narrow`, a word to a cell, until that may overflow */
    uint64_t *narrow;  /* as many as the shard's cells */
    int64_t *run_ends; /* room for each class */
} shoal_summing;

/* The sums that a node has: one for each class, or one. */
static inline int64_t shoal_sums_per_node(int64_t classes) {
    return classes ? classes : 1;
}

/* Collective. Starts a tree: chooses its packing, and writes the root's sums. Lists this rank's
 * taken rows in `order`, class by class, and gives their number. */
int64_t shoal_start_summing(shoal_world *world, shoal_summing *summing,
                            const shoal_row_targets *targets, uint32_t *order,
                            shoal_cell_sums *root);

/* Local. Replaces each class's planes. The zeros of sparse rows are left out. */
void shoal_sum_rows(const shoal_summing *summing, const uint32_t *rows, int64_t count,
                    uint64_t *planes);
