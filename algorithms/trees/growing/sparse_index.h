/* The cells of a sparse node's rows, by column. */
#pragma once

#include "algorithms/trees/growing/node_rows.h"
#include "mpi/sort.h"

enum { SHOAL_INDEX_AHEAD = 8 }; /* rows that are read beyond a node's */

typedef struct __attribute__((packed)) shoal_listed_cell {
    int32_t row; /* of the node */
    uint8_t bin;
} shoal_listed_cell;

/* Its cells rise by row. */
typedef struct shoal_listed_column {
    int32_t column, count;
    uint32_t first;
} shoal_listed_column;

typedef struct shoal_sparse_index {
    const shoal_binned_table *table;
    shoal_listed_cell *cells;
    shoal_listed_column *columns; /* those that have cells, in the order that the rows show them */
    int64_t column_count;
    uint32_t *places; /* by column of the table; zeros between uses */

    int64_t *firsts; /* this and the next two are for a sharded table */
    shoal_pair *ranking;
    shoal_listed_column *own_columns;
} shoal_sparse_index;

/* Local. Notes a failure when memory runs out. */
shoal_sparse_index shoal_new_sparse_index(shoal_arena *arena, const shoal_binned_table *table);

/* Collective on a sharded table, where every rank lists the same columns, with its own cells. */
void shoal_index_rows(shoal_sparse_index *index, const shoal_drawn_row *drawn, int32_t rows);
