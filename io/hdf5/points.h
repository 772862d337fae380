/* Points to draw, in the files that have them. */
#pragma once

#include "algorithms/pictures/points.h"
#include "io/hdf5/writer.h"

/* As the group /projection of a model file. */
void shoal_put_projection(shoal_writer *writer, const shoal_points *points);

/* Collective. A sample of the dataset `embedding` in `group`, which is "/projection" or, for
 * predictions, "". There are no points if the file has none. They are coloured by the `target`
 * beside it, or else by the only other list there, whose name is then left in `target_name`. */
SHOAL_CHECKED shoal_status shoal_read_points(shoal_arena *arena, const char *path,
                                             const char *group, int64_t most, shoal_points *points,
                                             const char **target_name);
