#include "mpi/table.h"

#include <assert.h>
#include <string.h>

static size_t dense_row_bytes(const shoal_rows *rows) {
    return (size_t)rows->columns * shoal_type_bytes(rows->type);
}

shoal_rows shoal_rows_slice(const shoal_rows *rows, int64_t first, int64_t count) {
    shoal_rows slice = *rows;
    slice.count = count;
    if (rows->starts)
        slice.starts += first;
    else
        slice.values = (const char *)rows->values + (size_t)first * dense_row_bytes(rows);
    return slice;
}

shoal_rows shoal_table_block(const shoal_table *table, int64_t first) {
    const shoal_source *source = &table->source;
    const int64_t count = shoal_min(table->rows.block, table->rows.local - first);
    return source->read ? source->read(source->context, first, count)
                        : shoal_rows_slice(&source->whole, first, count);
}

const char *shoal_column_name(const shoal_column *columns, int64_t column,
                              char spare[SHOAL_NUMBER_BYTES]) {
    if (columns[column].name)
        return columns[column].name;
    shoal_spell_number((double)column + 1, spare);
    return spare;
}

/* Rows being copied one after another. A dense row counts as `columns` values. */
typedef struct row_store {
    shoal_arena *arena;
    size_t value_bytes;
    int64_t rows, used, room;
    char *values;
    int64_t *starts;
    int32_t *indices;
} row_store;

static bool make_room(row_store *store, int64_t more) {
    if (store->values && store->used + more <= store->room)
        return true;
    store->room = shoal_max(2 * store->room, store->used + more);
    store->values = shoal_resize(store->arena, store->values, store->room, store->value_bytes);
    if (store->starts)
        store->indices = SHOAL_RESIZE(store->arena, int32_t, store->indices, store->room);
    return !shoal_has_failed(store->arena->world);
}

static void append_row(row_store *store, const shoal_rows *rows, int64_t row) {
    const int64_t start = rows->starts ? rows->starts[row] : row * rows->columns;
    const int64_t length = rows->starts ? rows->starts[row + 1] - start : rows->columns;
    if (shoal_has_failed(store->arena->world) || !make_room(store, length))
        return;
    memcpy(store->values + (size_t)store->used * store->value_bytes,
           (const char *)rows->values + (size_t)start * store->value_bytes,
           (size_t)length * store->value_bytes);
    if (store->starts) {
        memcpy(store->indices + store->used, rows->indices + start,
               (size_t)length * sizeof *rows->indices);
        store->starts[store->rows + 1] = store->used + length;
    }
    store->used += length;
    store->rows++;
}

/* Copies `count` rows: the chosen ones, or all when `is_chosen` is NULL. */
static shoal_status copy_rows(shoal_arena *arena, const shoal_table *table, const bool *is_chosen,
                              int64_t count, shoal_rows *copy) {
    row_store store = {.arena = arena, .value_bytes = shoal_type_bytes(table->type)};
    if (table->is_sparse)
        store.starts = SHOAL_NEW(arena, int64_t, count + 1);
    make_room(&store, table->is_sparse ? count : count * table->columns);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        for (int64_t row = 0; row < rows.count; row++)
            if (!is_chosen || is_chosen[first + row])
                append_row(&store, &rows, row);
    }
    *copy = (shoal_rows){.count = count,
                         .columns = table->columns,
                         .type = table->type,
                         .values = store.values,
                         .starts = store.starts,
                         .indices = store.indices};
    return shoal_agree(arena->world);
}

shoal_status shoal_table_hold(shoal_arena *arena, const shoal_table *table, shoal_rows *all) {
    /* Ranks may differ in what they could map, but must make the same collective calls. */
    if (shoal_total(arena->world, !table->source.whole.values) > 0)
        return copy_rows(arena, table, NULL, table->rows.local, all);
    *all = table->source.whole;
    return SHOAL_OK;
}

static const void *chosen_items(shoal_arena *arena, const void *items, size_t size,
                                const bool *is_chosen, int64_t count) {
    char *chosen = items ? shoal_allocate(arena, count, size) : NULL;
    for (size_t row = 0, kept = 0; chosen && row < (size_t)count; row++)
        if (is_chosen[row])
            memcpy(chosen + size * kept++, (const char *)items + size * row, size);
    return chosen;
}

shoal_status shoal_table_select(shoal_arena *arena, const shoal_table *table, const bool *is_chosen,
                                shoal_table *chosen) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t local = table->rows.local;
    int64_t count = 0;
    for (int64_t row = 0; row < local; row++)
        count += is_chosen[row];
    shoal_table uneven = *table;
    uneven.profile = NULL;
    uneven.labels = chosen_items(scratch, table->labels, sizeof(int32_t), is_chosen, local);
    uneven.numbers = chosen_items(scratch, table->numbers, sizeof(double), is_chosen, local);
    uneven.weights = chosen_items(scratch, table->weights, sizeof(double), is_chosen, local);
    TRY(copy_rows(scratch, table, is_chosen, count, &uneven.source.whole));
    return shoal_table_repartition(arena, &uneven, chosen);
}

/* Passes on an array that is NULL on every rank, and any earlier failure. */
static void *moved_items(shoal_arena *arena, const void *items, int64_t count, size_t size) {
    shoal_parcel own;
    const bool is_moved = shoal_total(arena->world, items != NULL) > 0 &&
                          shoal_repartition(arena, items, count, size, &own) == SHOAL_OK;
    return is_moved ? own.items : NULL;
}

static shoal_status move_sparse_rows(shoal_arena *arena, const shoal_rows *from, int64_t global,
                                     shoal_rows *to) {
    assert(from->starts);
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    int64_t *lengths = SHOAL_NEW(scratch, int64_t, from->count);
    int64_t *starts = SHOAL_NEW(arena, int64_t, to->count + 1);
    TRY(shoal_agree(world));
    for (int64_t row = 0; row < from->count; row++)
        lengths[row] = from->starts[row + 1] - from->starts[row];
    shoal_parcel moved;
    TRY(shoal_repartition(scratch, lengths, from->count, sizeof *lengths, &moved));
    for (int64_t row = 0; row < to->count; row++)
        starts[row + 1] = starts[row] + ((const int64_t *)moved.items)[row];
    to->starts = starts;

    int64_t first = from->count;
    shoal_totals_before(world, &first, 1);
    shoal_count_by_owner(world, global, first, from->count, counts);
    const int64_t *next = from->starts;
    for (int rank = 0; rank < world->size; rank++) { /* from rows to values */
        const int64_t rows = counts[rank];
        counts[rank] = next[rows] - next[0];
        next += rows;
    }
    const size_t size = shoal_type_bytes(from->type);
    TRY(shoal_exchange(arena, (const char *)from->values + (size_t)from->starts[0] * size, counts,
                       size, &moved));
    to->values = moved.items;
    TRY(shoal_exchange(arena, from->indices + from->starts[0], counts, sizeof(int32_t), &moved));
    to->indices = moved.items;
    return SHOAL_OK;
}

shoal_status shoal_table_repartition(shoal_arena *arena, const shoal_table *uneven,
                                     shoal_table *table) {
    shoal_world *world = arena->world;
    const shoal_rows from = uneven->source.whole;
    shoal_table even = *uneven;
    even.rows = shoal_own_partition(world, shoal_total(world, from.count));
    shoal_rows to = {.count = even.rows.local, .columns = from.columns, .type = from.type};
    if (even.is_sparse)
        TRY(move_sparse_rows(arena, &from, even.rows.global, &to));
    else
        to.values = moved_items(arena, from.values, from.count, dense_row_bytes(&from));
    even.source = (shoal_source){.whole = to};
    even.labels = moved_items(arena, even.labels, from.count, sizeof *even.labels);
    even.numbers = moved_items(arena, even.numbers, from.count, sizeof *even.numbers);
    even.weights = moved_items(arena, even.weights, from.count, sizeof *even.weights);
    *table = even;
    return shoal_agree(world);
}
