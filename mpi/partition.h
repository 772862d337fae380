/* Which rows a rank holds. Rows are cut into blocks whose size depends only on their number, and
 * a rank gets whole, consecutive blocks. So work done block by block has the same bits on any
 * number of ranks. A rank may get no rows. */
#pragma once

#include "mpi/collectives.h"

enum { SHOAL_LEAST_BLOCK = 16, SHOAL_LARGEST_BLOCK = 4096 };

typedef struct shoal_partition {
    int64_t global; /* rows on all ranks */
    int64_t first;  /* the global number of this rank's first row */
    int64_t local;  /* rows on this rank */
    int64_t block;  /* rows in every block but the last; a power of two */
} shoal_partition;

/* Local. The rows of `rank` among `ranks`. */
shoal_partition shoal_partition_of(int64_t global, int rank, int ranks);

/* Local. */
static inline shoal_partition shoal_own_partition(const shoal_world *world, int64_t global) {
    return shoal_partition_of(global, world->rank, world->size);
}

/* Local. A term of up to 2 to this power from each row still adds up within an int64. */
static inline int shoal_term_bits(const shoal_partition *rows) {
    return __builtin_clzll((uint64_t)rows->global) - 2;
}

/* Local. The rank that holds a global row. */
int shoal_owner_of(int64_t row, int64_t global, int ranks);

/* Local. How many of the global rows from `first` to `first + count` belong to each rank. */
void shoal_count_by_owner(const shoal_world *world, int64_t global, int64_t first, int64_t count,
                          int64_t *counts);

/* Collective. Takes items that are in order across the ranks, `count` of them here, and gives
 * each rank the ones of its own partition. */
SHOAL_CHECKED shoal_status shoal_repartition(shoal_arena *arena, const void *items, int64_t count,
                                             size_t size, shoal_parcel *own);
