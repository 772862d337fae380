/* Tables in memory, made of rows that are copied from others and moved between ranks. */
#include "mpi/table.h"

#include <assert.h>
#include <string.h>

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

static row_store new_store(shoal_arena *arena, const shoal_table *like, int64_t rows) {
    row_store store = {.arena = arena, .value_bytes = shoal_type_bytes(like->type)};
    if (like->is_sparse)
        store.starts = SHOAL_NEW(arena, int64_t, rows + 1);
    make_room(&store, like->is_sparse ? rows : rows * like->columns);
    return store;
}

static shoal_rows stored_rows(const row_store *store, const shoal_table *like) {
    return (shoal_rows){store->rows,   like->columns, like->type,
                        store->values, store->starts, store->indices};
}

static void append_row(row_store *store, const shoal_rows *rows, int64_t row) {
    const int64_t start = rows->starts ? rows->starts[row] : row * rows->columns;
    const int64_t length = rows->starts ? rows->starts[row + 1] - start : rows->columns;
    if (shoal_has_failed(store->arena->world) || !make_room(store, length))
        return;
    assert(rows->values && (rows->indices || !store->starts));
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
    row_store store = new_store(arena, table, count);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        for (int64_t row = 0; row < rows.count; row++)
            if (!is_chosen || is_chosen[first + row])
                append_row(&store, &rows, row);
    }
    *copy = stored_rows(&store, table);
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
    uneven.kept_count = 0;
    uneven.labels = chosen_items(scratch, table->labels, sizeof(int32_t), is_chosen, local);
    uneven.numbers = chosen_items(scratch, table->numbers, sizeof(double), is_chosen, local);
    uneven.weights = chosen_items(scratch, table->weights, sizeof(double), is_chosen, local);
    TRY(copy_rows(scratch, table, is_chosen, count, &uneven.source.whole));
    return shoal_table_repartition(arena, &uneven, chosen);
}

/* Passes on an array that is NULL on every rank, and any earlier failure. */
static void *moved_items(shoal_arena *arena, const void *items, const int64_t *counts,
                         size_t size) {
    shoal_parcel own;
    const bool is_moved = shoal_total(arena->world, items != NULL) > 0 &&
                          shoal_exchange(arena, items, counts, size, &own) == SHOAL_OK;
    return is_moved ? own.items : NULL;
}

static shoal_status move_sparse_rows(shoal_arena *arena, const shoal_rows *from,
                                     const int64_t *row_counts, shoal_rows *to) {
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
    TRY(shoal_exchange(scratch, lengths, row_counts, sizeof *lengths, &moved));
    for (int64_t row = 0; row < to->count; row++)
        starts[row + 1] = starts[row] + ((const int64_t *)moved.items)[row];
    to->starts = starts;

    const int64_t *next = from->starts;
    for (int rank = 0; rank < world->size; next += row_counts[rank++])
        counts[rank] = next[row_counts[rank]] - next[0];
    const size_t size = shoal_type_bytes(from->type);
    TRY(shoal_exchange(arena, (const char *)from->values + (size_t)from->starts[0] * size, counts,
                       size, &moved));
    to->values = moved.items;
    TRY(shoal_exchange(arena, from->indices + from->starts[0], counts, sizeof(int32_t), &moved));
    to->indices = moved.items;
    return SHOAL_OK;
}

/* Sends the first counts[0] of `from`'s whole rows to rank 0, and so on. `arriving` come here. */
static shoal_status move_rows(shoal_arena *arena, const shoal_table *from, const int64_t *counts,
                              int64_t arriving, shoal_table *to) {
    const shoal_rows rows = from->source.whole;
    shoal_rows moved = {.count = arriving, .columns = rows.columns, .type = rows.type};
    *to = *from;
    if (to->is_sparse)
        TRY(move_sparse_rows(arena, &rows, counts, &moved));
    else
        moved.values = moved_items(arena, rows.values, counts, shoal_dense_row_bytes(&rows));
    to->source = (shoal_source){.whole = moved};
    to->labels = moved_items(arena, to->labels, counts, sizeof *to->labels);
    to->numbers = moved_items(arena, to->numbers, counts, sizeof *to->numbers);
    to->weights = moved_items(arena, to->weights, counts, sizeof *to->weights);
    return shoal_agree(arena->world);
}

shoal_status shoal_table_repartition(shoal_arena *arena, const shoal_table *uneven,
                                     shoal_table *table) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    TRY(shoal_agree(world));
    const int64_t count = uneven->source.whole.count;
    const shoal_partition rows = shoal_own_partition(world, shoal_total(world, count));
    int64_t first = count;
    shoal_totals_before(world, &first, 1);
    shoal_count_by_owner(world, rows.global, first, count, counts);
    TRY(move_rows(arena, uneven, counts, rows.local, table));
    table->rows = rows;
    return SHOAL_OK;
}

/* A table that parts are added to. */
typedef struct stack {
    row_store store;
    shoal_partition rows;
    int32_t *labels;
    double *numbers, *weights;
    shoal_kept_column *kept;
    const char **cells; /* of the kept columns, one after another */
} stack;

static void append_items(void *all, int64_t first, const void *items, int64_t count, size_t size) {
    if (items)
        memcpy((char *)all + (size_t)first * size, items, (size_t)count * size);
}

static shoal_status move_cells(shoal_arena *arena, const shoal_labels *cells, const int64_t *counts,
                               const char **arrived) {
    SHOAL_SCRATCH(scratch, arena->world);
    int64_t total = 0;
    for (int64_t row = 0; row < cells->count; row++)
        total += (int64_t)strlen(cells->text[row]) + 1;
    char *packed = SHOAL_NEW(scratch, char, total);
    int64_t *bytes = SHOAL_NEW(scratch, int64_t, arena->world->size);
    TRY(shoal_agree(arena->world));
    char *next = packed;
    for (int64_t rank = 0, row = 0; rank < arena->world->size; rank++) {
        const char *start = next;
        for (const int64_t end = row + counts[rank]; row < end; row++)
            next = stpcpy(next, cells->text[row]) + 1;
        bytes[rank] = next - start;
    }
    shoal_parcel moved;
    TRY(shoal_exchange(arena, packed, bytes, 1, &moved));
    for (next = moved.items; next < (char *)moved.items + moved.count; next += strlen(next) + 1)
        *arrived++ = next;
    return SHOAL_OK;
}

/* `offset` is the part's first row in the whole table. */
static shoal_status add_part(stack *self, const shoal_table *part, int64_t offset) {
    shoal_world *world = self->store.arena->world;
    SHOAL_SCRATCH(scratch, world);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    shoal_table moved = *part;
    TRY(shoal_table_hold(scratch, part, &moved.source.whole));
    TRY(shoal_agree(world));
    shoal_count_by_owner(world, self->rows.global, offset, part->rows.global, counts);
    const int64_t arriving = counts[world->rank];
    shoal_count_by_owner(world, self->rows.global, offset + part->rows.first, part->rows.local,
                         counts);
    TRY(move_rows(scratch, &moved, counts, arriving, &moved));
    const int64_t first = self->store.rows;
    append_items(self->labels, first, moved.labels, arriving, sizeof *self->labels);
    append_items(self->numbers, first, moved.numbers, arriving, sizeof *self->numbers);
    append_items(self->weights, first, moved.weights, arriving, sizeof *self->weights);
    for (int64_t row = 0; row < arriving; row++)
        append_row(&self->store, &moved.source.whole, row);
    for (int64_t i = 0; i < part->kept_count; i++) {
        const char **cells = self->cells + i * self->rows.local;
        TRY(move_cells(self->store.arena, &part->kept[i].cells, counts, cells + first));
        const bool is_text = part->kept[i].cells.kind == SHOAL_TEXT_LABELS ||
                             (offset > 0 && self->kept[i].cells.kind == SHOAL_TEXT_LABELS);
        self->kept[i] = (shoal_kept_column){
            part->kept[i].name,
            {self->store.rows, cells, is_text ? SHOAL_TEXT_LABELS : SHOAL_NUMBER_LABELS}};
    }
    return shoal_agree(world);
}

shoal_status shoal_table_stack(shoal_arena *arena, const shoal_table *parts, int64_t count,
                               shoal_table *table) {
    int64_t global = 0;
    for (int64_t i = 0; i < count; i++)
        global += parts[i].rows.global;
    const shoal_partition rows = shoal_own_partition(arena->world, global);
    stack self = {.store = new_store(arena, parts, rows.local),
                  .rows = rows,
                  .labels = parts->labels ? SHOAL_NEW(arena, int32_t, rows.local) : NULL,
                  .numbers = parts->numbers ? SHOAL_NEW(arena, double, rows.local) : NULL,
                  .weights = parts->weights ? SHOAL_NEW(arena, double, rows.local) : NULL,
                  .kept = SHOAL_NEW(arena, shoal_kept_column, parts->kept_count),
                  .cells = SHOAL_NEW(arena, const char *, parts->kept_count *rows.local)};
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0, offset = 0; i < count; offset += parts[i++].rows.global)
        TRY(add_part(&self, &parts[i], offset));
    for (int64_t i = 0; i < parts->kept_count; i++)
        shoal_agree_on_kind(arena->world, &self.kept[i].cells);
    *table = *parts;
    table->rows = rows;
    table->profile = NULL;
    table->source = (shoal_source){.whole = stored_rows(&self.store, parts)};
    table->labels = self.labels;
    table->numbers = self.numbers;
    table->weights = self.weights;
    table->kept = self.kept;
    return SHOAL_OK;
}
