/* Orders things so that similar ones stand together. */
#pragma once

#include "mpi/arena.h"

/* Local; notes a lack of memory. `similarity` is symmetric, count x count, and NaN counts as 0. */
void shoal_seriate(shoal_world *world, const double *similarity, int64_t count, int64_t *order);
