/* Writes a table as HDF5, in the layout of docs/hdf5-files.md. */
#pragma once

#include "io/output.h"
#include "mpi/table.h"

#include <jansson.h>

/* Collective. `run` becomes the attributes of /run. */
SHOAL_CHECKED shoal_status shoal_save_table(const shoal_output *output, const shoal_table *table,
                                            bool is_ratings, json_t *run);
