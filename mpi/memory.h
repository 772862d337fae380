/* Refuses a job that its nodes cannot hold, before the kernel would kill it. Linux grants memory
 * freely and finds the pages only when they are touched. So arenas say what they have claimed, and
 * whenever that has grown by much, the next agreement weighs it against what the node has left. */
#pragma once

#include "mpi/world.h"

/* Collective. The bytes that the fullest node could still give to one window. */
int64_t shoal_memory_left(shoal_world *world);

/* Collective. The bytes that each rank may spend on speed alone: its part of a quarter of those. */
int64_t shoal_memory_to_spare(shoal_world *world);

/* Local, and notes no failure. Whether this rank may spend so much on speed alone: half of what is
 * left would remain, if each rank of its node held as much as this one and did the same. */
bool shoal_can_spare(const shoal_world *world, int64_t bytes);

/* Collective. Fails, with the estimate, unless there is room for this much more on each rank, and
 * once on each node. For work that would run long before it allocates; give lower bounds. */
SHOAL_CHECKED shoal_status shoal_require_memory(shoal_world *world, int64_t per_rank,
                                                int64_t per_node);

/* The rest is for mpi/ itself. */

/* What a process holds: of its own, and as its share of its node's windows. */
typedef struct shoal_claim {
    int64_t own, shared;
} shoal_claim;

/* Local. */
void shoal_add_claim(shoal_claim claim);
void shoal_drop_claim(shoal_claim claim);

/* Local. Notes a failure if this rank alone would overfill its node with `bytes` more. */
bool shoal_may_claim(shoal_world *world, int64_t bytes);

/* Collective on the node. The same for a window. */
bool shoal_may_share(shoal_world *world, int64_t bytes);

/* Local. Whether enough has been claimed since the last weighing to call for another. */
bool shoal_claims_have_grown(void);

/* Collective on the node. Notes a failure unless its ranks' claims fit, with this much more. */
bool shoal_weigh_claims(shoal_world *world, int64_t per_rank, int64_t per_node);
