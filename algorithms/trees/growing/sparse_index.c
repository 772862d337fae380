#include "algorithms/trees/growing/sparse_index.h"

enum { FETCHED_CELLS = 64, CELLS_PER_LINE = 16 };

shoal_sparse_index shoal_new_sparse_index(shoal_arena *arena, const shoal_binned_table *table) {
    const int64_t united = table->shards ? table->columns : 0;
    return (shoal_sparse_index){
        .table = table,
        .places = SHOAL_NEW(arena, uint32_t, table->columns),
        .cells = SHOAL_RESERVE(arena, shoal_listed_cell, table->sparse.starts[table->rows]),
        .columns = SHOAL_NEW(arena, shoal_listed_column, table->columns + 1),
        .firsts = SHOAL_NEW(arena, int64_t, united),
        .ranking = SHOAL_NEW(arena, shoal_pair, 2 * united),
        .own_columns = SHOAL_NEW(arena, shoal_listed_column, united)};
}

/* Rows lie anywhere in the table. */
static inline __attribute__((always_inline)) void fetch_ahead(const shoal_sparse_bins *table,
                                                              const shoal_drawn_row *drawn) {
    __builtin_prefetch(table->starts + drawn[SHOAL_INDEX_AHEAD].row);
    const int64_t first = table->starts[drawn[SHOAL_INDEX_AHEAD / 2].row];
    for (int64_t at = first; at < first + FETCHED_CELLS; at += CELLS_PER_LINE)
        __builtin_prefetch(table->columns + at);
    __builtin_prefetch(table->bins + first);
}

static void index_cells(shoal_sparse_index *index, const shoal_drawn_row *drawn, int32_t rows) {
    const shoal_sparse_bins table = index->table->sparse;
    uint32_t *restrict places = index->places;
    shoal_listed_column *restrict columns = index->columns;
    shoal_listed_cell *restrict cells = index->cells;
    int64_t count = 0;
    for (int32_t row = 0; row < rows; row++) {
        fetch_ahead(&table, drawn + row);
        const int64_t *starts = table.starts + drawn[row].row;
        for (int64_t at = starts[0], end = starts[1]; at < end; at++) {
            columns[count].column = table.columns[at];
            count += places[table.columns[at]]++ == 0;
        }
    }
    uint32_t first = 0;
    for (shoal_listed_column *listed = columns; listed < columns + count; listed++) {
        listed->first = first;
        listed->count = (int32_t)places[listed->column];
        places[listed->column] = first;
        first += (uint32_t)listed->count;
    }
    for (int32_t row = 0; row < rows; row++) {
        fetch_ahead(&table, drawn + row);
        const int64_t *starts = table.starts + drawn[row].row;
        for (int64_t at = starts[0], end = starts[1]; at < end; at++)
            cells[places[table.columns[at]]++] = (shoal_listed_cell){row, table.bins[at]};
    }
    for (int64_t i = 0; i < count; i++)
        places[columns[i].column] = 0;
    index->column_count = count;
}

/* Lists the columns that any rank has, in the order in which index_cells would meet them. */
static void unite_columns(shoal_sparse_index *index, const shoal_drawn_row *drawn) {
    const shoal_binned_table *table = index->table;
    for (int32_t column = 0; column < table->columns; column++) {
        index->firsts[column] = INT64_MAX;
        index->own_columns[column] = (shoal_listed_column){.column = column};
    }
    for (const shoal_listed_column *own = index->columns;
         own < index->columns + index->column_count; own++) {
        const shoal_drawn_row first = drawn[index->cells[own->first].row];
        index->firsts[own->column] = (int64_t)first.label << 32 | (table->first_row + first.row);
        index->own_columns[own->column] = *own;
    }
    SHOAL_ALLREDUCE(table->shards->world, index->firsts, table->columns, SHOAL_LEAST);
    index->column_count = 0;
    for (int64_t column = 0; column < table->columns; column++)
        if (index->firsts[column] < INT64_MAX)
            index->ranking[index->column_count++] =
                (shoal_pair){(uint64_t)index->firsts[column], column};
    shoal_sort_pairs(index->ranking, index->column_count, index->ranking + table->columns);
    for (int64_t i = 0; i < index->column_count; i++)
        index->columns[i] = index->own_columns[index->ranking[i].value];
}

void shoal_index_rows(shoal_sparse_index *index, const shoal_drawn_row *drawn, int32_t rows) {
    index_cells(index, drawn, rows);
    if (index->table->shards)
        unite_columns(index, drawn);
}
