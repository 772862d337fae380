/* Tables in memory, made of rows that are copied from others and moved between ranks. */
#include "mpi/table_copy.h"

#include "mpi/memory.h"

#include <assert.h>
#include <string.h>

static bool make_room(shoal_row_store *store, int64_t more) {
    const int64_t needed = store->used + more;
    return shoal_make_room(store->arena, &store->values, &store->room, needed,
                           store->value_bytes) &&
           (!store->starts ||
            SHOAL_MAKE_ROOM(store->arena, store->indices, store->index_room, needed));
}

void shoal_claim_values(shoal_row_store *store, int64_t more) {
    if (shoal_has_failed(store->arena->world) || !make_room(store, more))
        return;
    const int64_t count = store->used + more;
    shoal_claim_room(store->arena, store->values, count * (int64_t)store->value_bytes);
    shoal_claim_room(store->arena, store->indices, count * (int64_t)sizeof *store->indices);
}

shoal_row_store shoal_new_row_store(shoal_arena *arena, const shoal_table *like, int64_t rows,
                                    int64_t stored) {
    shoal_row_store store = {.arena = arena,
                             .value_bytes = shoal_type_bytes(like->type),
                             .room = like->is_sparse ? stored : rows * like->columns};
    store.values = shoal_allocate(arena, store.room, store.value_bytes);
    if (like->is_sparse) {
        store.starts = SHOAL_NEW(arena, int64_t, rows + 1);
        store.indices = SHOAL_NEW(arena, int32_t, store.index_room = stored);
    }
    return store;
}

shoal_rows shoal_stored_rows(const shoal_row_store *store, const shoal_table *like) {
    return (shoal_rows){store->rows,   like->columns, like->type,
                        store->values, store->starts, store->indices};
}

void shoal_append_row(shoal_row_store *store, const shoal_rows *rows, int64_t row) {
    const int64_t start = shoal_row_start(rows, row);
    const int64_t length = shoal_row_start(rows, row + 1) - start;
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

/* The first chosen row from `row` on, or else `end`. All are chosen when `is_chosen` is NULL. */
static int64_t next_chosen(const bool *is_chosen, int64_t row, int64_t end) {
    const bool *found = is_chosen ? memchr(is_chosen + row, true, (size_t)(end - row)) : NULL;
    return found ? found - is_chosen : is_chosen ? end : row;
}

static int64_t count_chosen(const bool *is_chosen, int64_t rows) {
    int64_t count = 0;
    for (int64_t row = 0; row < rows; row++)
        count += ((const uint8_t *)is_chosen)[row]; /* as bytes, they are added in vectors */
    return count;
}

/* The values in the chosen rows; 0 unless they are sparse and in memory. */
static int64_t count_values(const shoal_rows *rows, const bool *is_chosen) {
    int64_t stored = 0;
    for (int64_t row = 0; rows->starts && row < rows->count; row++)
        stored += (!is_chosen || is_chosen[row]) * (rows->starts[row + 1] - rows->starts[row]);
    return stored;
}

/* A guess at the size of a sparse table spares most of the doubling. A guess cannot be claimed, so
 * it takes at most `spare` bytes. */
static void append_chosen(shoal_row_store *store, const shoal_table *table, const bool *is_chosen,
                          int64_t spare) {
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const int64_t count = shoal_min(table->rows.block, table->rows.local - first);
        if (next_chosen(is_chosen, first, first + count) == first + count)
            continue;
        const shoal_rows rows = shoal_table_block(table, first);
        if (first == 0 && rows.starts) {
            const int64_t each = shoal_pieces(rows.starts[count] - rows.starts[0], count);
            const int64_t most = spare / (int64_t)(store->value_bytes + sizeof *store->indices);
            make_room(store, shoal_min(each * table->rows.local * 9 / 8, most));
        }
        const bool *own = is_chosen ? is_chosen + first : NULL;
        if (rows.starts && !table->source.whole.values)
            shoal_claim_values(store, count_values(&rows, own));
        for (int64_t row = next_chosen(own, 0, count); row < count;
             row = next_chosen(own, row + 1, count))
            shoal_append_row(store, &rows, row);
    }
}

/* Copies `count` rows, chosen in the same way. */
static shoal_status copy_rows(shoal_arena *arena, const shoal_table *table, const bool *is_chosen,
                              int64_t count, shoal_rows *copy) {
    const int64_t spare = table->is_sparse && !is_chosen ? shoal_memory_to_spare(arena->world) : 0;
    shoal_row_store store =
        shoal_new_row_store(arena, table, count, count_values(&table->source.whole, is_chosen));
    TRY(shoal_agree(arena->world));
    append_chosen(&store, table, is_chosen, spare);
    *copy = shoal_stored_rows(&store, table);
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
    char *chosen = items ? shoal_allocate(arena, count_chosen(is_chosen, count), size) : NULL;
    size_t kept = 0;
    for (int64_t row = next_chosen(is_chosen, 0, count); chosen && row < count;
         row = next_chosen(is_chosen, row + 1, count))
        memcpy(chosen + size * kept++, (const char *)items + size * (size_t)row, size);
    return chosen;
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

shoal_status shoal_send_rows(shoal_arena *arena, const shoal_table *from, const int64_t *counts,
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

/* The proper partition of rows that are in order across the ranks, with `count` of them here, and
 * how many of those each rank is due. */
static shoal_partition plan_moves(shoal_world *world, int64_t count, int64_t *counts) {
    const shoal_partition rows = shoal_own_partition(world, shoal_total(world, count));
    int64_t first = count;
    shoal_totals_before(world, &first, 1);
    shoal_count_by_owner(world, rows.global, first, count, counts);
    return rows;
}

shoal_status shoal_table_repartition(shoal_arena *arena, const shoal_table *uneven,
                                     shoal_table *table) {
    SHOAL_SCRATCH(scratch, arena->world);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, arena->world->size);
    TRY(shoal_agree(arena->world));
    const shoal_partition rows = plan_moves(arena->world, uneven->source.whole.count, counts);
    TRY(shoal_send_rows(arena, uneven, counts, rows.local, table));
    table->rows = rows;
    return SHOAL_OK;
}

/* Most chosen rows stay on their rank, and go straight to their places between those that arrive.
 * It uses up `counts`. */
static shoal_status move_chosen_rows(shoal_arena *arena, const shoal_table *table,
                                     const bool *is_chosen, int64_t *counts, shoal_partition to,
                                     shoal_rows *moved) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    bool *stays = SHOAL_NEW(scratch, bool, table->rows.local);
    bool *leaves = SHOAL_NEW(scratch, bool, table->rows.local);
    TRY(shoal_agree(world));
    int64_t count = 0, first = 0;
    for (int rank = 0; rank < world->size; rank++)
        first += counts[rank];
    shoal_totals_before(world, &first, 1);
    const int64_t local = table->rows.local;
    for (int64_t row = next_chosen(is_chosen, 0, local); row < local;
         row = next_chosen(is_chosen, row + 1, local), count++) {
        const bool is_due_here = first + count >= to.first && first + count < to.first + to.local;
        (is_due_here ? stays : leaves)[row] = true;
    }
    const int64_t staying = counts[world->rank], arriving = to.local - staying;
    counts[world->rank] = 0;
    shoal_table leaving = {.is_sparse = table->is_sparse}, arrived;
    TRY(copy_rows(scratch, table, leaves, count - staying, &leaving.source.whole));
    TRY(shoal_send_rows(scratch, &leaving, counts, arriving, &arrived));
    const int64_t stored =
        count_values(&table->source.whole, stays) + count_values(&arrived.source.whole, NULL);
    shoal_row_store store = shoal_new_row_store(arena, table, to.local, stored);
    TRY(shoal_agree(world));
    const int64_t earlier = staying ? shoal_max(0, first - to.first) : 0;
    for (int64_t row = 0; row < earlier; row++)
        shoal_append_row(&store, &arrived.source.whole, row);
    append_chosen(&store, table, stays, 0);
    for (int64_t row = earlier; row < arriving; row++)
        shoal_append_row(&store, &arrived.source.whole, row);
    *moved = shoal_stored_rows(&store, table);
    return shoal_agree(world);
}

static const void *move_chosen_items(shoal_arena *arena, const void *items, size_t size,
                                     const bool *is_chosen, int64_t count, const int64_t *counts) {
    SHOAL_SCRATCH(scratch, arena->world);
    const void *chosen = chosen_items(scratch, items, size, is_chosen, count);
    return shoal_agree(arena->world) == SHOAL_OK ? moved_items(arena, chosen, counts, size) : NULL;
}

shoal_status shoal_table_select(shoal_arena *arena, const shoal_table *table, const bool *is_chosen,
                                shoal_table *chosen) {
    SHOAL_SCRATCH(scratch, arena->world);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, arena->world->size);
    TRY(shoal_agree(arena->world));
    const int64_t local = table->rows.local;
    shoal_table made = *table;
    made.rows = plan_moves(arena->world, count_chosen(is_chosen, local), counts);
    made.profile = NULL;
    made.kept_count = 0;
    made.source = (shoal_source){0};
    made.labels =
        move_chosen_items(arena, table->labels, sizeof(int32_t), is_chosen, local, counts);
    made.numbers =
        move_chosen_items(arena, table->numbers, sizeof(double), is_chosen, local, counts);
    made.weights =
        move_chosen_items(arena, table->weights, sizeof(double), is_chosen, local, counts);
    TRY(move_chosen_rows(arena, table, is_chosen, counts, made.rows, &made.source.whole));
    *chosen = made;
    return SHOAL_OK;
}
