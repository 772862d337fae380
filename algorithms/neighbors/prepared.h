/* Copies of rows in the form that a search compares. All calls are local.
 *
 * For the cosine, a row is scaled to length 1, so that its squared distance from another is
 * 2 (1 - cosine). A row of zeros gets a 1 in one of two extra columns, one for points and one for
 * queries, which puts it at right angles to everything. */
#pragma once

#include "mpi/table.h"

typedef struct shoal_row_form {
    int64_t columns; /* of the rows as given */
    shoal_type type; /* the same */
    bool is_sparse;  /* of the copies */
    bool is_angular, is_query;
} shoal_row_form;

typedef struct shoal_prepared {
    shoal_row_form form;
    shoal_rows rows; /* set the count to 0 to start again */
    void *values;
    int64_t *starts;
    int32_t *indices;
} shoal_prepared;

/* Room for `rows`. If sparse, they may have `values` in all, with one counted for a row of zeros.
 * Notes a failure when memory runs out. */
shoal_prepared shoal_new_prepared(shoal_arena *arena, shoal_row_form form, int64_t rows,
                                  int64_t values);

/* Appends `count` rows, dense or sparse, from `first`. */
void shoal_prepare_rows(shoal_prepared *prepared, const shoal_rows *rows, int64_t first,
                        int64_t count);
