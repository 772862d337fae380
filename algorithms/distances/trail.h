/* Where moving points have been. The distance from there is much less than the sum of the moves
 * since (Newling and Fleuret 2016, "Fast k-means with accurate bounds"). All calls are local. */
#pragma once

#include "mpi/arena.h"

typedef struct shoal_trail {
    const double *points;
    int64_t count, columns;
    int32_t dates; /* that are kept, at most SHOAL_DATES */
    int32_t today; /* 0 again when they are used up */
    double *past;  /* point x date x column */
    float *travel; /* as in kernels/distances/dated.h */
} shoal_trail;

/* Starts at date 0. Notes a failure when memory runs out. */
shoal_trail shoal_new_trail(shoal_arena *arena, const double *points, int64_t count,
                            int64_t columns, int32_t dates);

/* Starts the next date, after the points with a drift above 0 have moved. If that is date 0,
 * `travel` is still by the old dates, and shoal_forget_trail must follow. */
void shoal_extend_trail(shoal_trail *trail, const double *squared_drifts);

/* Sets all travel to 0. */
void shoal_forget_trail(shoal_trail *trail);
