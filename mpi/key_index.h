/* Numbers the distinct 64-bit keys of all ranks in rising order: ids, or classes given as numbers.
 * Add every key, unite, and then look them up. */
#pragma once

#include "mpi/collectives.h"

typedef struct shoal_key_index shoal_key_index;

/* Local; NULL with a noted failure when memory runs out. */
shoal_key_index *shoal_key_index_new(shoal_arena *arena);

/* Local. Gives how many distinct keys this rank has added so far. */
int64_t shoal_key_index_add(shoal_key_index *index, const int64_t *keys, int64_t count);

/* Collective. `sorted` receives the distinct keys of all ranks, as int64. */
SHOAL_CHECKED shoal_status shoal_key_index_unite(shoal_key_index *index, shoal_parcel *sorted);

/* Local. Each key's position in `sorted`, or -1. */
void shoal_key_index_find(const shoal_key_index *index, const int64_t *keys, int64_t count,
                          int32_t *positions);
