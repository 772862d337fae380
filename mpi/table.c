#include "mpi/table.h"

#include "mpi/collectives.h"

#include <string.h>

shoal_rows shoal_rows_slice(const shoal_rows *rows, int64_t first, int64_t count) {
    shoal_rows slice = *rows;
    slice.count = count;
    if (rows->starts)
        slice.starts += first;
    else
        slice.values = (const char *)rows->values + (size_t)first * shoal_dense_row_bytes(rows);
    return slice;
}

/* Runs of columns, like the chunks that h5py chooses, are often a few values wide. Those are moved
 * in two pieces, which may overlap. `length` is from `piece` to twice that. */
static inline void copy_short_rows(char *to, int64_t to_step, const char *from, int64_t from_step,
                                   int64_t rows, int64_t length, int64_t piece) {
    for (int64_t row = 0; row < rows; row++, to += to_step, from += from_step) {
        memcpy(to, from, (size_t)piece);
        memcpy(to + length - piece, from + length - piece, (size_t)piece);
    }
}

void shoal_copy_strided(char *to, int64_t to_step, const char *from, int64_t from_step,
                        int64_t rows, int64_t length) {
    if (length == to_step && length == from_step)
        memcpy(to, from, (size_t)(rows * length));
    else if (length <= 8) /* a known size makes each piece one move */
        copy_short_rows(to, to_step, from, from_step, rows, length, 4);
    else if (length <= 16)
        copy_short_rows(to, to_step, from, from_step, rows, length, 8);
    else if (length <= 32)
        copy_short_rows(to, to_step, from, from_step, rows, length, 16);
    else
        for (int64_t row = 0; row < rows; row++)
            memcpy(to + row * to_step, from + row * from_step, (size_t)length);
}

double shoal_cell_at(const shoal_rows *rows, int64_t row, int64_t column) {
    if (!rows->starts)
        return shoal_value_at(rows, row * rows->columns + column);
    int64_t low = rows->starts[row];
    for (int64_t high = rows->starts[row + 1]; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (rows->indices[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low < rows->starts[row + 1] && rows->indices[low] == column ? shoal_value_at(rows, low)
                                                                       : 0;
}

shoal_rows shoal_table_block(const shoal_table *table, int64_t first) {
    const shoal_source *source = &table->source;
    const int64_t count = shoal_min(table->rows.block, table->rows.local - first);
    return source->read ? source->read(source->context, source->skipped + first, count)
                        : shoal_rows_slice(&source->whole, first, count);
}

shoal_table shoal_table_slice(const shoal_table *table, int64_t first, int64_t count) {
    shoal_table slice = {table->rows,
                         table->columns,
                         table->column,
                         .type = table->type,
                         .is_sparse = table->is_sparse,
                         .source = table->source};
    slice.rows.first += first;
    slice.rows.local = count;
    slice.source.skipped += first;
    if (table->source.whole.values)
        slice.source.whole = shoal_rows_slice(&table->source.whole, first, count);
    return slice;
}

int64_t shoal_count_stored(const shoal_table *table) {
    const shoal_rows *whole = &table->source.whole;
    if (whole->values && whole->count)
        return whole->starts[whole->count] - whole->starts[0];
    int64_t count = 0;
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        count += rows.starts[rows.count] - rows.starts[0];
    }
    return count;
}

int64_t shoal_total_stored(shoal_world *world, const shoal_table *table) {
    return table->is_sparse ? shoal_total(world, shoal_count_stored(table))
                            : table->rows.global * table->columns;
}

const char *shoal_column_name(const shoal_column *columns, int64_t column,
                              char spare[SHOAL_NUMBER_BYTES]) {
    if (columns[column].name)
        return columns[column].name;
    shoal_spell_number((double)column + 1, spare);
    return spare;
}
