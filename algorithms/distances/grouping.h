#pragma once

#include "mpi/arena.h"

/* Local; notes a failure when memory runs out. Fills `order` with the points' numbers, such that
 * each run of `group_size` of them lies close together. */
void shoal_group_points(shoal_world *world, const double *points, int64_t count, int64_t columns,
                        int64_t group_size, int32_t *order);
