#include "algorithms/clusters/excerpt.h"

#include <string.h>

shoal_status shoal_excerpt_rows(shoal_arena *arena, const shoal_table *table, const int64_t *rows,
                                int64_t count, shoal_rows *excerpt) {
    int64_t room = table->is_sparse ? count : count * table->columns, index_room = 0, held = -1;
    int64_t *starts = SHOAL_NEW(arena, int64_t, count + 1);
    double *values = SHOAL_NEW(arena, double, room);
    int32_t *indices = SHOAL_NEW(arena, int32_t, 0);
    shoal_rows block = {0};
    for (int64_t i = 0; i < count && !shoal_has_failed(arena->world); i++) {
        const int64_t local = rows[i] - table->rows.first, row = local % table->rows.block;
        if (held != local - row) {
            held = local - row;
            block = shoal_table_block(table, held);
        }
        const int64_t first = shoal_row_start(&block, row);
        const int64_t length = shoal_row_start(&block, row + 1) - first;
        starts[i + 1] = starts[i] + length;
        if (table->is_sparse && !(SHOAL_MAKE_ROOM(arena, values, room, starts[i + 1]) &&
                                  SHOAL_MAKE_ROOM(arena, indices, index_room, starts[i + 1])))
            break;
        for (int64_t at = 0; at < length; at++)
            values[starts[i] + at] = shoal_value_at(&block, first + at);
        if (table->is_sparse && length > 0)
            memcpy(indices + starts[i], block.indices + first, (size_t)length * sizeof *indices);
    }
    *excerpt = (shoal_rows){.count = count,
                            .columns = table->columns,
                            .type = SHOAL_FLOAT64,
                            .values = values,
                            .starts = table->is_sparse ? starts : NULL,
                            .indices = table->is_sparse ? indices : NULL};
    return shoal_agree(arena->world);
}

shoal_status shoal_unite_excerpts(shoal_arena *arena, const shoal_rows *own, shoal_rows *all) {
    const int64_t stored = shoal_row_start(own, own->count);
    shoal_parcel parcel;
    *all = *own;
    all->count = shoal_total(arena->world, own->count);
    TRY(shoal_concatenate(arena, own->values, stored, sizeof(double), &parcel));
    all->values = parcel.items;
    if (!own->starts)
        return SHOAL_OK;
    TRY(shoal_concatenate(arena, own->indices, stored, sizeof *own->indices, &parcel));
    all->indices = parcel.items;
    int64_t *starts = SHOAL_NEW(arena, int64_t, all->count + 1);
    TRY(shoal_agree(arena->world));
    int64_t before[] = {own->count, stored};
    shoal_totals_before(arena->world, before, 2);
    for (int64_t row = 1; row <= own->count; row++)
        starts[before[0] + row] = before[1] + own->starts[row];
    SHOAL_ALLREDUCE(arena->world, starts, all->count + 1, SHOAL_ADD);
    all->starts = starts;
    return SHOAL_OK;
}
