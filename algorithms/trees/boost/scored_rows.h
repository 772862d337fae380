/* A rank's training or validation rows, with the scores that the trees so far give them. Scores and
 * weights are float32, in units that keep them near 1. */
#pragma once

#include "algorithms/checkpoint.h"
#include "algorithms/kernels/trees/losses.h"
#include "algorithms/record.h"
#include "algorithms/trees/sharded/grower.h"
#include "mpi/block_sum.h"

enum { SHOAL_MOST_BOOSTED_LEAVES = 1 << 15 }; /* so that a node's number fits 16 bits */

typedef struct shoal_objective {
    shoal_loss loss;
    int64_t outputs;
    double *base; /* by output: the best constant */
    double unit;  /* what a score of 1 is in the target's units */
} shoal_objective;

typedef struct shoal_scored_rows {
    const shoal_objective *objective;
    const shoal_shard *shard;
    shoal_scored_block all;
    double weight_unit, total_weight; /* in the table's units, and in that unit */
    int64_t weighty_rows;             /* over all ranks: those that do not weigh 0 */
    bool are_weights_equal;           /* but for those of 0 */
    double spread;                    /* the weighted squares of numbers about their mean */
    uint16_t *leaves;                 /* by row: its node in the latest tree */
    uint32_t *order, *spare;
    shoal_block_sum *sum;
} shoal_scored_rows;

static inline int64_t shoal_boosted_outputs(int64_t classes) {
    return classes == 0 || classes == 2 ? 1 : classes;
}

/* Collective. */
SHOAL_CHECKED shoal_status shoal_choose_objective(shoal_arena *arena, const shoal_table *table,
                                                  shoal_objective *objective);

/* Collective. Starts every row at the base. */
SHOAL_CHECKED shoal_status shoal_new_scored_rows(shoal_arena *arena, const shoal_table *table,
                                                 const shoal_shard *shard,
                                                 const shoal_objective *objective,
                                                 shoal_scored_rows *rows);

/* Local. The block that starts at local row `first`. */
shoal_scored_block shoal_scored_block_at(const shoal_scored_rows *rows, int64_t first);

/* Local. Notes the leaves of the rows in the tree's `order`. */
void shoal_note_leaves(shoal_scored_rows *rows, const shoal_grown_tree *tree);

/* Local. Routes and notes the rows that are not taken; NULL means that none is. */
void shoal_route_to_leaves(shoal_scored_rows *rows, const uint8_t *is_taken,
                           shoal_grown_tree *tree);

/* Local. Adds the step of each row's noted node to one output. */
void shoal_take_steps(shoal_scored_rows *rows, int64_t output, const float *steps);

/* Collective. Ends a round: records the usual scores, named after `prefix`, and gives the log-loss
 * or the RMSE. */
double shoal_measure_rows(shoal_scored_rows *rows, shoal_record *history, const char *prefix);

/* For a checkpoint's `list`, between rounds. */
void shoal_checkpoint_scores(shoal_state *state, shoal_scored_rows *rows, const char *prefix);
