/* Sums a float64 vector over the blocks of a partition, with the same bits on any number of ranks.
 * Blocks are the leaves of one fixed binary tree; a rank adds up the subtrees that it holds whole.
 * It costs one vector addition per block, and up to 2 log2(blocks) vectors of memory.
 *
 *     for (int64_t first = 0; first < rows.local; first += rows.block)
 *         add_rows_of_block(first, shoal_block_sum_next(sum));
 *     const double *total = shoal_block_sum_total(sum);
 */
#pragma once

#include "mpi/partition.h"

typedef struct shoal_block_sum shoal_block_sum;

/* Combines the result of later rows into that of earlier ones. */
typedef void shoal_merge(double *earlier, const double *later, int64_t length);

/* Local; NULL with a noted failure when memory runs out. A NULL `merge` adds. */
shoal_block_sum *shoal_block_sum_new(shoal_arena *arena, const shoal_partition *rows,
                                     int64_t length, shoal_merge *merge);

/* Local. A zeroed vector for this rank's next block. Call it once for each, in order. */
double *shoal_block_sum_next(shoal_block_sum *sum);

/* Collective. The result, which lasts until the next call. The sum then starts afresh. */
const double *shoal_block_sum_total(shoal_block_sum *sum);
