/* The two products of a linear model's gradient, X W and X' S, for sparse float32 rows. The second
 * is summed in integers, whose total is the same in any order, so it needs no vector per block. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/table.h"

/* Arrays by column hold this many values for each, of which the first `outputs` count. */
static inline int64_t shoal_outputs_abreast(int64_t outputs) {
    return outputs == 1 ? 1 : shoal_round_up(outputs, 4);
}

/* Scores and slopes are outputs x `stride`, with a value for each row. */
typedef struct shoal_sparse_scores_kernels {
    void (*score)(const shoal_rows *rows, const float *weights, int64_t outputs, float *scores,
                  int64_t stride);

    /* Adds unit x slope x value, cut to an integer. The caller's unit keeps all sums in range. */
    void (*add_gradient)(const shoal_rows *rows, const float *slopes, int64_t outputs,
                         int64_t stride, float unit, int64_t *sums);
} shoal_sparse_scores_kernels;

SHOAL_DECLARE_KERNELS(sparse_scores);
