/* Sums vectors of integers over all ranks, and gives each rank only its own part of each total.
 * That takes half the traffic of an allreduce; on one node, ranks read each other's vectors. */
#pragma once

#include "mpi/collectives.h"

typedef struct shoal_scattered_sum shoal_scattered_sum;

/* Collective. For up to `vectors` at once. Rank r's part is from bounds[r] up to bounds[r + 1],
 * where the first bound is 0 and the last is the length. `bounds` must outlive the sum. */
SHOAL_CHECKED shoal_status shoal_scattered_sum_new(shoal_arena *arena, int64_t vectors,
                                                   const int64_t *bounds,
                                                   shoal_scattered_sum **sum);

/* Local. This rank's vectors, end to end, to be filled. Others may read them from the time of
 * shoal_scatter_sums until the next reduction of any kind. */
uint64_t *shoal_scattered_terms(const shoal_scattered_sum *sum);

/* Collective. Sums the first `vectors`. */
void shoal_scatter_sums(shoal_scattered_sum *sum, int64_t vectors);

/* Local. Writes `count` values of one total, from place `first` in this rank's part. */
void shoal_read_scattered(const shoal_scattered_sum *sum, int64_t vector, int64_t first,
                          int64_t count, uint64_t *totals);
