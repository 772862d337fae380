#include "algorithms/neighbors/stored.h"

#include "algorithms/neighbors/prepared.h"

/* A file's arrays are shared out by their own lengths, so values part from their rows. */
static shoal_status store_sparse(shoal_arena *arena, const shoal_rows *rows,
                                 shoal_stored_points *stored) {
    shoal_prepared copy = shoal_new_prepared(
        arena, (shoal_row_form){rows->columns, rows->type, .is_sparse = true}, rows->count,
        rows->count ? rows->starts[rows->count] - rows->starts[0] : 0);
    int32_t *lengths = SHOAL_NEW(arena, int32_t, rows->count);
    TRY(shoal_agree(arena->world));
    shoal_prepare_rows(&copy, rows, 0, rows->count);
    for (int64_t row = 0; row < rows->count; row++)
        lengths[row] = (int32_t)(copy.starts[row + 1] - copy.starts[row]);
    const int64_t count = copy.starts[rows->count];
    shoal_parcel columns, values;
    TRY(shoal_repartition(arena, copy.indices, count, sizeof(int32_t), &columns));
    TRY(shoal_repartition(arena, copy.values, count, sizeof(double), &values));
    stored->own = copy.rows;
    stored->entries = shoal_own_partition(arena->world, shoal_total(arena->world, count));
    stored->sparse_lengths = lengths;
    stored->sparse_columns = columns.items;
    stored->sparse_values = values.items;
    return SHOAL_OK;
}

shoal_status shoal_store_points(shoal_arena *arena, const shoal_table *table,
                                shoal_stored_points *stored) {
    const shoal_partition none = shoal_own_partition(arena->world, 0);
    *stored = (shoal_stored_points){table->columns, none, none, none, .entries = none};
    shoal_rows rows;
    TRY(shoal_table_hold(arena, table, &rows));
    stored->own = rows;
    if (table->is_sparse) {
        stored->sparse_rows = table->rows;
        return store_sparse(arena, &rows, stored);
    }
    if (table->type == SHOAL_FLOAT32) {
        stored->float32_rows = table->rows;
        stored->rows_float32 = rows.values;
    } else {
        stored->float64_rows = table->rows;
        stored->rows_float64 = rows.values;
    }
    return SHOAL_OK;
}

/* Sends the values to the ranks that have their rows, where this rank's rows have `count`. */
static shoal_status reunite(shoal_arena *arena, int64_t count, shoal_stored_points *stored) {
    shoal_world *world = arena->world;
    const shoal_partition *held = &stored->entries;
    int64_t *counts = SHOAL_NEW(arena, int64_t, world->size);
    TRY(shoal_agree(world));
    shoal_allgather(world, &count, sizeof count, counts);
    int64_t end = 0;
    for (int rank = 0; rank < world->size; rank++) {
        const int64_t begin = shoal_max(end, held->first);
        end += counts[rank];
        counts[rank] = shoal_max(0, shoal_min(end, held->first + held->local) - begin);
    }
    if (end != held->global)
        shoal_fail(world, "the model's sparse rows do not add up to its values");
    TRY(shoal_agree(world));
    shoal_parcel columns, values;
    TRY(shoal_exchange(arena, stored->sparse_columns, counts, sizeof(int32_t), &columns));
    TRY(shoal_exchange(arena, stored->sparse_values, counts, sizeof(double), &values));
    stored->own.indices = columns.items;
    stored->own.values = values.items;
    return SHOAL_OK;
}

static shoal_status restore_sparse(shoal_arena *arena, shoal_stored_points *stored) {
    shoal_world *world = arena->world;
    const int64_t rows = stored->own.count;
    int64_t *starts = SHOAL_NEW(arena, int64_t, rows + 1);
    for (int64_t row = 0; starts && row < rows; row++) {
        if (stored->sparse_lengths[row] < 0)
            shoal_fail(world, "the model has a sparse row of negative length");
        starts[row + 1] = starts[row] + stored->sparse_lengths[row];
    }
    TRY(shoal_agree(world));
    stored->own.starts = starts;
    TRY(reunite(arena, starts[rows], stored));
    const int32_t *columns = stored->own.indices;
    for (int64_t row = 0; row < rows; row++)
        for (int64_t at = starts[row]; at < starts[row + 1]; at++)
            if (columns[at] <= (at > starts[row] ? columns[at - 1] : -1) ||
                columns[at] >= stored->columns)
                shoal_fail(world,
                           "the model has a sparse row whose columns are out of order or range");
    return shoal_agree(world);
}

shoal_status shoal_restore_points(shoal_arena *arena, int64_t count, shoal_stored_points *stored) {
    const int64_t narrow = stored->float32_rows.global, wide = stored->float64_rows.global,
                  sparse = stored->sparse_rows.global;
    if (narrow + wide + sparse != count || (narrow > 0) + (wide > 0) + (sparse > 0) != 1)
        shoal_fail(arena->world, "the model does not have one training row for each target");
    TRY(shoal_agree(arena->world));
    stored->own =
        (shoal_rows){.count = shoal_own_partition(arena->world, count).local,
                     .columns = stored->columns,
                     .type = narrow ? SHOAL_FLOAT32 : SHOAL_FLOAT64,
                     .values = narrow ? (const void *)stored->rows_float32 : stored->rows_float64};
    return sparse ? restore_sparse(arena, stored) : SHOAL_OK;
}
