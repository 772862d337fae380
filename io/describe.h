/* What one of shoal's own files holds, for `show`. */
#pragma once

#include "mpi/arena.h"

#include <jansson.h>

/* Collective. Adds the root's attributes to `description`, and for a model or a result its
 * metrics, its run and a list of its arrays. It adds nothing for a file that is not HDF5. */
SHOAL_CHECKED shoal_status shoal_describe_file(shoal_arena *arena, const char *path,
                                               json_t *description, bool *holds_ratings);
