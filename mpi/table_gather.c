#include "mpi/table_gather.h"

#include "mpi/shared.h"

#include <string.h>

/* Passes on an array that is NULL on every rank, and any failure. */
static void *gathered(shoal_arena *arena, const void *items, int64_t count, size_t size) {
    shoal_parcel all;
    const bool is_gathered = shoal_total(arena->world, items != NULL) > 0 &&
                             shoal_concatenate(arena, items, count, size, &all) == SHOAL_OK;
    return is_gathered ? all.items : NULL;
}

shoal_status shoal_table_gather_targets(shoal_arena *arena, const shoal_table *table,
                                        shoal_table *all) {
    const int64_t own = table->rows.local;
    all->labels = gathered(arena, table->labels, own, sizeof *table->labels);
    all->numbers = gathered(arena, table->numbers, own, sizeof *table->numbers);
    all->weights = gathered(arena, table->weights, own, sizeof *table->weights);
    return shoal_agree(arena->world);
}

shoal_status shoal_share_sparse_rows(shoal_arena *arena, const shoal_rows *own,
                                     const shoal_partition *share, shoal_rows *all) {
    shoal_world *world = arena->world;
    const int64_t start = own->count ? own->starts[0] : 0;
    const int64_t count = own->count ? own->starts[own->count] - start : 0;
    const int64_t total = shoal_total(world, count);
    int64_t before = count;
    shoal_totals_before(world, &before, 1);
    int64_t *starts = SHOAL_NEW_SHARED(arena, int64_t, share->global + 1);
    int32_t *indices = SHOAL_NEW_SHARED(arena, int32_t, total);
    double *values = SHOAL_NEW_SHARED(arena, double, total);
    TRY(shoal_agree(world));
    for (int64_t row = 1; row <= own->count; row++)
        starts[share->first + row] = before + own->starts[row] - start;
    for (int64_t at = 0; at < count; at++) {
        indices[before + at] = own->indices[start + at];
        values[before + at] = shoal_value_at(own, start + at);
    }
    shoal_shared_publish(world, starts, share->first + 1, own->count, sizeof *starts);
    shoal_shared_publish(world, indices, before, count, sizeof *indices);
    shoal_shared_publish(world, values, before, count, sizeof *values);
    *all = (shoal_rows){share->global, own->columns, SHOAL_FLOAT64, values, starts, indices};
    return SHOAL_OK;
}

shoal_status shoal_share_rows(shoal_arena *arena, const shoal_table *table, shoal_rows *all) {
    const shoal_partition rows = table->rows;
    if (table->is_sparse) {
        SHOAL_SCRATCH(scratch, arena->world);
        shoal_rows own;
        TRY(shoal_table_hold(scratch, table, &own));
        return shoal_share_sparse_rows(arena, &own, &rows, all);
    }
    *all = (shoal_rows){rows.global, table->columns, .type = table->type};
    const size_t row_bytes = shoal_dense_row_bytes(all);
    char *values = shoal_new_shared(arena, rows.global, row_bytes);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < rows.local; first += rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        memcpy(values + (size_t)(rows.first + first) * row_bytes, block.values,
               (size_t)block.count * row_bytes);
    }
    shoal_shared_publish(arena->world, values, rows.first, rows.local, row_bytes);
    all->values = values;
    return shoal_agree(arena->world);
}

static shoal_status gather_sparse(shoal_arena *arena, const shoal_rows *own, shoal_rows *all) {
    SHOAL_SCRATCH(scratch, arena->world);
    const int64_t first = own->starts[0], count = own->starts[own->count] - first;
    int64_t before = count;
    shoal_totals_before(arena->world, &before, 1);
    const bool is_first = arena->world->rank == 0; /* it alone gives the start of its first row */
    int64_t *starts = SHOAL_NEW(scratch, int64_t, own->count + 1);
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row <= own->count; row++)
        starts[row] = own->starts[row] - first + before;
    all->starts = gathered(arena, starts + !is_first, own->count + is_first, sizeof *starts);
    all->indices = gathered(arena, own->indices + first, count, sizeof *own->indices);
    const size_t size = shoal_type_bytes(own->type);
    all->values = gathered(arena, (const char *)own->values + (size_t)first * size, count, size);
    return SHOAL_OK;
}

shoal_status shoal_table_gather(shoal_arena *arena, const shoal_table *table, shoal_table *all) {
    const shoal_rows *own = &table->source.whole;
    shoal_rows rows = {.count = table->rows.global, .columns = own->columns, .type = own->type};
    if (table->is_sparse)
        TRY(gather_sparse(arena, own, &rows));
    else
        rows.values = gathered(arena, own->values, own->count, shoal_dense_row_bytes(own));
    *all = *table;
    all->rows = shoal_partition_of(rows.count, 0, 1);
    all->source = (shoal_source){.whole = rows};
    all->kept_count = 0;
    return shoal_table_gather_targets(arena, table, all);
}

shoal_table shoal_table_share(const shoal_world *group, const shoal_table *all) {
    shoal_table own = *all;
    own.rows = shoal_own_partition(group, all->rows.global);
    own.source.whole = shoal_rows_slice(&all->source.whole, own.rows.first, own.rows.local);
    own.labels = all->labels ? all->labels + own.rows.first : NULL;
    own.numbers = all->numbers ? all->numbers + own.rows.first : NULL;
    own.weights = all->weights ? all->weights + own.rows.first : NULL;
    return own;
}
