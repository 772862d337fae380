/* The nearest of all ranks' points for each row of a table. The points stay where they are. Batches
 * of rows go round a ring of the ranks with their running lists, so a row is sent once per rank,
 * and a rank talks only to the two beside it. With few columns, distances/regions.h searches
 * instead. */
#pragma once

#include "algorithms/distances/neighbors.h"

typedef struct shoal_ring_task {
    shoal_rows points;     /* this rank's, if any; all ranks' are dense or all are sparse */
    shoal_partition share; /* which they are */
    int64_t k;             /* at most the points on all ranks */
    bool is_cosine;        /* a neighbour's square is then 2 (1 - cosine) */
    const shoal_table *queries;
} shoal_ring_task;

typedef struct shoal_ring shoal_ring;

/* Some of this rank's queries, in order. */
typedef struct shoal_neighbor_batch {
    int64_t first, count;        /* local rows; there may be none */
    const shoal_neighbor *lists; /* count x k, the nearest first; valid until the next batch */
} shoal_neighbor_batch;

/* Collective. */
SHOAL_CHECKED shoal_status shoal_new_ring(shoal_arena *arena, const shoal_ring_task *task,
                                          shoal_ring **ring);

/* Local. The most queries in a batch, which is the same on every rank. */
int64_t shoal_ring_room(const shoal_ring *ring);

/* Collective. False once no rank has queries left. It may note a failure: agree afterwards. */
bool shoal_next_neighbors(shoal_ring *ring, shoal_neighbor_batch *batch);
