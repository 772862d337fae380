/* Finds a node's best split among randomly drawn columns. All calls are local, but
 * on a sharded table all ranks search a node together.
 *
 * Every kind of split is a threshold on one key per row. The key is the bin; or the bin less 1,
 * which moves gaps to the far right; or the category's rank by its mean target; or, where
 * thresholds are exact, the side that the row goes to. */
#pragma once

#include "algorithms/kernels/trees/node_bins.h"
#include "algorithms/trees/exact/sweep.h"
#include "mpi/random.h"

typedef enum shoal_key_kind {
    SHOAL_BIN_KEY,
    SHOAL_GAPS_LAST_KEY,
    SHOAL_RANK_KEY,
    SHOAL_SIDE_KEY
} shoal_key_kind;

typedef struct shoal_split {
    shoal_cut cut;
    int64_t column;
    shoal_key_kind kind;
    const uint8_t *keys;     /* by row of the node, or of its digest */
    const uint8_t *own_keys; /* by this rank's row of a dense node */
    int32_t key_count;
    int32_t ranks[SHOAL_BINS]; /* by bin, for SHOAL_RANK_KEY; SHOAL_NO_RANK if no row has it */
    shoal_exact_cut exact;     /* for SHOAL_SIDE_KEY */
} shoal_split;

typedef struct shoal_splitter shoal_splitter;

/* NULL or a noted failure when memory runs out. */
shoal_splitter *shoal_new_splitter(shoal_arena *arena, const shoal_binned_table *table,
                                   int64_t features);

/* Tries `features` columns drawn from `random`, and more until one can be split. The result lasts
 * until the next call, and is NULL if none can. */
const shoal_split *shoal_find_split(shoal_splitter *splitter, const shoal_node_rows *node,
                                    shoal_random random);

/* The same for one column, whose bins are given by row of the node and must outlast the result. */
const shoal_split *shoal_split_column(shoal_splitter *splitter, const shoal_node_rows *node,
                                      int64_t column, const uint8_t *bins);
