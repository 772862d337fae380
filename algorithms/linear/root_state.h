/* For the checkpoints of solvers that work on rank 0 alone. */
#pragma once

#include "algorithms/checkpoint.h"

/* Collective. Every rank gives the count, and only rank 0's items are touched. */
#define SHOAL_KEEP_ON_ROOT(state, world, name, items, count)                                       \
    shoal_keep_on_root(state, world, name, items, count, sizeof *(items))
static inline void shoal_keep_on_root(shoal_state *state, const shoal_world *world,
                                      const char *name, void *items, int64_t count, size_t size) {
    const int64_t first = world->rank == 0 ? 0 : count;
    const shoal_partition held = {.global = count, .first = first, .local = count - first};
    shoal_keep_rows(state, name, items, &held, size);
}
