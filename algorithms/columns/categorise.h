/* Takes numbers as categories: a target's classes, ids, or a column that the user says is so. */
#pragma once

#include "mpi/labels.h"

/* Collective. Sorts the distinct numbers of all ranks into `labels`, and gives each of this rank's
 * its position there, or -1 for NaN. `codes` is NULL if there are more than `most`. */
SHOAL_CHECKED shoal_status shoal_categorise(shoal_arena *arena, const double *numbers,
                                            int64_t count, int64_t most, shoal_labels *labels,
                                            int32_t **codes);

/* Collective. Whether all ranks' numbers are whole or NaN. */
bool shoal_are_whole(shoal_world *world, const double *numbers, int64_t count);

/* Local. Notes a failure if a number may be a 64-bit integer that float64 has rounded, so that it
 * would come back as another id. */
void shoal_refuse_rounded_ids(shoal_world *world, const char *column, const double *numbers,
                              int64_t count);

/* Local. As shoal_match_labels, but 7 and 7.0 are one category where only one of them is known:
 * pandas writes a column of whole numbers the second way whenever it has a gap. */
int32_t *shoal_match_categories(shoal_arena *arena, const shoal_labels *given,
                                const shoal_labels *known);
