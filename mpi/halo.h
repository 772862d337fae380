/* The rows of a window (shared.h) that a node reads while another node writes them. Where
 * shoal_shared_publish sends every row to every node, this sends a row only to the nodes that want
 * it, and once to each. Every function is collective. */
#pragma once

#include "mpi/collectives.h"

typedef struct shoal_halo {
    shoal_parcel sent, received; /* rows' numbers, as int32, by the rank at the other end */
} shoal_halo;

/* Of `rows` in all, this rank writes `count` from row `first`, and reads those whose `is_wanted` is
 * 1. Afterwards `is_wanted` has the whole node's. */
SHOAL_CHECKED shoal_status shoal_plan_halo(shoal_arena *arena, int64_t rows, int64_t first,
                                           int64_t count, uint8_t *is_wanted, shoal_halo *halo);

/* Afterwards each rank sees the rows that it wants, of `size` bytes each, as they were written. On
 * a single node a halo of {0} will do. */
SHOAL_CHECKED shoal_status shoal_fill_halo(shoal_world *world, const shoal_halo *halo, void *window,
                                           size_t size);
