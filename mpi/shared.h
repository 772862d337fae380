/* Windows of memory that exist once per node, for what must be whole: a binned table, a model.
 * Every function is collective. */
#pragma once

#include "mpi/collectives.h"

/* Zeroed memory that all ranks of a node see, on huge pages where the system allows. On failure it
 * notes that and gives NULL: agree before using the result. Releasing it is local. */
#define SHOAL_NEW_SHARED(arena, type, count) ((type *)shoal_new_shared(arena, count, sizeof(type)))
void *shoal_new_shared(shoal_arena *arena, int64_t count, size_t size);

/* One window of every rank's `count` items, in the ranks' order. This rank's start at `first`. */
void *shoal_new_shared_parts(shoal_arena *arena, int64_t count, size_t size, int64_t *first);

/* Waits for the node's ranks, whose writes are then visible to each other. */
void shoal_shared_barrier(shoal_world *world);

/* Each rank has written `count` items from item `first` of its node's window. Afterwards every
 * node's window has what all ranks wrote. */
void shoal_shared_publish(shoal_world *world, void *window, int64_t first, int64_t count,
                          size_t size);

/* A new window of `total` items, with each rank's `count` from item `first`, published. They stay 0
 * where `own` is NULL. On failure it gives every rank NULL, with the failure noted. */
void *shoal_shared_copy(shoal_arena *arena, int64_t total, const void *own, int64_t first,
                        int64_t count, size_t size);
