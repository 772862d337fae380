/* The histograms of a short, wide table would outweigh its bins, and moving them would be most of
 * the work. Instead each rank takes a stripe of it: all rows of the groups that it searches. It
 * sums one group of a node at a time, which is searched while it is in the cache, and not kept. */
#pragma once

#include "algorithms/trees/sharded/finder.h"

enum { SHOAL_STRIPE_PLANE = SHOAL_BINS * SHOAL_GROUP_LANES };

typedef struct shoal_stripe shoal_stripe;

/* Local. It depends only on the table. */
bool shoal_suits_stripes(const shoal_shard *shard, int64_t classes);

/* Collective. Rank r takes the groups from bounds[r] up to bounds[r + 1]. */
SHOAL_CHECKED shoal_status shoal_new_stripe(shoal_arena *arena, const shoal_summing *summing,
                                            const int64_t *bounds, shoal_stripe **stripe);

/* Collective. Learns all ranks' rows of a batch's nodes. A tree's first batch is its root. */
void shoal_gather_batch(shoal_stripe *stripe, const shoal_sought_node *batch, int64_t count);

/* Local. One of this rank's groups, at the node that has `place` in the batch. Its planes are
 * SHOAL_STRIPE_PLANE apart, and last until the next call. */
const uint64_t *shoal_sum_in_stripe(const shoal_stripe *stripe, int64_t place,
                                    const shoal_column_group *group);
