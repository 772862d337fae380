/* A sparse matrix: a group of `data`, `indices` and `indptr`, by rows (CSR) or by columns (CSC). */
#pragma once

#include "io/hdf5/matrix.h"

/* Local; it notes a fault. */
void shoal_read_sparse_shape(const shoal_reader *reader, const char *path, int64_t shape[2]);

/* Collective. Sets the type and source of a table whose rows and width are set. */
SHOAL_CHECKED shoal_status shoal_open_sparse(const shoal_matrix *matrix, shoal_table *table);
