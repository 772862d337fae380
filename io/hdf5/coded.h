/* Reads an array with a label for each row, such as classes or ids, as categories. */
#pragma once

#include "io/hdf5/reader.h"
#include "mpi/partition.h"

/* Collective. `codes` has the position among the sorted `labels` of each of this rank's rows, or
 * -1 for empty text or NaN. The labels last as long as the reader. */
SHOAL_CHECKED shoal_status shoal_read_coded(shoal_arena *arena, const shoal_dataset *dataset,
                                            const shoal_partition *rows, shoal_labels *labels,
                                            int32_t **codes);
