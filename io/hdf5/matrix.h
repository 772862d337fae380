/* The values of a table in an HDF5 file: a dense array, or a group of sparse ones. */
#pragma once

#include "io/hdf5/reader.h"
#include "mpi/table.h"

typedef struct shoal_matrix {
    const shoal_reader *reader;
    const char *path;
    int64_t shape[2]; /* as stored */
    bool is_sparse, is_list;
    bool is_transposed; /* the stored columns are the table's rows */
    bool is_streamed;   /* one pass is expected, so nothing is worth holding */
} shoal_matrix;

/* Local; it notes a fault. Sets all but the last two members. */
shoal_matrix shoal_find_matrix(const shoal_reader *reader, const char *path);

/* Collective. Sets the table's rows, width, type and source. */
SHOAL_CHECKED shoal_status shoal_open_matrix(const shoal_matrix *matrix, shoal_table *table);
