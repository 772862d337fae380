#include "io/reading/widen.h"

/* This nearly always happens early, when the float32 pages are still untouched. So the new room
 * counts against the node's memory only once the old is gone. */
void shoal_widen_values(shoal_arena *arena, void **values, shoal_type *type, int64_t count,
                        int64_t room) {
    double *wide = SHOAL_RESERVE(arena, double, room);
    if (!wide)
        return;
    const float *narrow = *values;
    for (int64_t at = 0; at < count; at++)
        wide[at] = (double)narrow[at];
    shoal_release(arena, narrow);
    shoal_claim_room(arena, wide, room * (int64_t)sizeof *wide);
    *values = wide;
    *type = SHOAL_FLOAT64;
}
