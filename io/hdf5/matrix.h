/* The values of a table in an HDF5 file. */
#pragma once

#include "io/hdf5/reader.h"
#include "mpi/table.h"

/* Collective. Sets the table's rows, width, type and source, which reads blocks when asked. */
SHOAL_CHECKED shoal_status shoal_open_matrix(const shoal_reader *reader, const char *path,
                                             shoal_table *table);
