/* Sums small trees by trying every split on 512 rows at once: see kernels/trees/bitmaps.h. The sums
 * are the same bits as those of a walk from node to node. All calls are local. */
#pragma once

#include "algorithms/trees/walking/tested.h"

typedef struct shoal_bitmap_walk shoal_bitmap_walk;

/* Whether it beats a walk from node to node on this many rows. */
bool shoal_do_bitmaps_pay(const shoal_ensemble *ensemble, int64_t rows);

/* Only if they pay. NULL if a damaged tree shares nodes, which a walk can bear. When memory runs
 * out it notes a failure: agree before using the result. */
shoal_bitmap_walk *shoal_plan_bitmap_walk(shoal_arena *arena, shoal_tested *tested);

/* Sets each local row's sums. */
void shoal_sum_by_bitmaps(const shoal_bitmap_walk *walk, double *sums);
