/* Sorts ratings by one side's rows across the ranks. Consecutive rows form a bucket that fits in
 * the cache, and a rank owns consecutive buckets. Ratings go straight to their bucket's place in
 * the final array, where each bucket is then sorted. Every function is collective. */
#pragma once

#include "algorithms/ratings/ratings.h"

typedef struct shoal_rating {
    uint32_t of[SHOAL_SIDES];
    float value;
} shoal_rating;

typedef struct shoal_buckets shoal_buckets;

/* `counts` has each row's ratings on all ranks. The cells go in `arena`, the rest in `scratch`. */
SHOAL_CHECKED shoal_status shoal_plan_buckets(shoal_arena *scratch, shoal_arena *arena,
                                              const shoal_table *table, int side,
                                              const int64_t *counts, shoal_buckets **buckets);

SHOAL_CHECKED shoal_status shoal_fill_buckets(shoal_buckets *buckets, const shoal_rating *ratings,
                                              int64_t count);

/* Once all ratings are in. Repeated pairs become one cell. */
SHOAL_CHECKED shoal_status shoal_sort_buckets(shoal_arena *arena, const shoal_buckets *buckets,
                                              shoal_feedback feedback, shoal_rated_rows *rows);
