#include "mpi/random.h"
#include "mpi/sort.h"
#include "mpi/table_copy.h"

/* `order` has each row's new place as its key, and the row as its value. */
static shoal_status sort_by_place(shoal_arena *arena, const shoal_table *table, shoal_pair *order,
                                  shoal_pair *spare, shoal_rows *sorted) {
    const shoal_rows *rows = &table->source.whole;
    const int64_t count = table->rows.local;
    shoal_row_store store = shoal_new_row_store(
        arena, table, count, shoal_row_start(rows, count) - shoal_row_start(rows, 0));
    TRY(shoal_agree(arena->world));
    shoal_sort_pairs(order, count, spare);
    for (int64_t row = 0; row < count; row++)
        shoal_append_row(&store, rows, order[row].value);
    *sorted = shoal_stored_rows(&store, table);
    return shoal_agree(arena->world);
}

shoal_status shoal_table_shuffle(shoal_arena *arena, const shoal_table *table, uint64_t key,
                                 shoal_rows *shuffled) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_partition rows = table->rows;
    shoal_pair *order = SHOAL_NEW(scratch, shoal_pair, rows.local);
    shoal_pair *spare = SHOAL_NEW(scratch, shoal_pair, rows.local);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    TRY(shoal_agree(world));
    for (int64_t row = 0; row < rows.local; row++) {
        const int64_t place = shoal_shuffled_place(key, rows.first + row, rows.global);
        order[row] = (shoal_pair){(uint64_t)place, row};
        counts[shoal_owner_of(place, rows.global, world->size)]++;
    }
    shoal_table moved = {.rows = rows,
                         .columns = table->columns,
                         .type = table->type,
                         .is_sparse = table->is_sparse};
    TRY(sort_by_place(scratch, table, order, spare, &moved.source.whole));
    const shoal_rows sent = moved.source.whole;
    shoal_parcel places;
    TRY(shoal_exchange(scratch, order, counts, sizeof *order, &places));
    TRY(shoal_send_rows(scratch, &moved, counts, rows.local, &moved));
    shoal_release(scratch, sent.values);
    shoal_release(scratch, sent.indices);
    for (int64_t row = 0; row < rows.local; row++)
        order[row] = (shoal_pair){((const shoal_pair *)places.items)[row].key, row};
    return sort_by_place(arena, &moved, order, spare, shuffled);
}
