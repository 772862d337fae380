#include "io/data_file.h"
#include "io/hdf5/columns.h"
#include "io/json.h"

static void put_target(shoal_arena *arena, shoal_writer *writer, const char *name,
                       const shoal_table *table) {
    if (table->labels)
        shoal_put_coded(writer, name, &table->rows, table->labels, &table->target.categories);
    else if (table->numbers)
        shoal_put_array(writer, "",
                        &(shoal_array){name,
                                       SHOAL_FLOAT64,
                                       1,
                                       {table->rows.global, 1},
                                       .values = table->numbers,
                                       .rows = &table->rows});
    else
        return;
    json_t *marks = shoal_new_object(arena);
    shoal_set_text(marks, "name", table->target.name);
    shoal_put_attributes(writer, shoal_format(arena, "/%s", name), marks);
}

static shoal_status put_ratings(shoal_arena *arena, shoal_writer *writer,
                                const shoal_table *table) {
    static const char *const sides[] = {"user", "item"};
    int32_t *codes = SHOAL_NEW(arena, int32_t, 2 * table->rows.local);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        for (int64_t row = 0; row < rows.count; row++)
            for (int side = 0; side < 2; side++)
                codes[side * table->rows.local + first + row] =
                    (int32_t)shoal_value_at(&rows, 2 * row + side);
    }
    for (int side = 0; side < 2; side++)
        shoal_put_coded(writer, sides[side], &table->rows, codes + side * table->rows.local,
                        &table->column[side].categories);
    put_target(arena, writer, "rating", table);
    return SHOAL_OK;
}

static shoal_status put_matrix(shoal_arena *arena, shoal_writer *writer, const shoal_table *table) {
    const shoal_array shape = {"X", table->type, 2, .shape = {table->rows.global, table->columns}};
    const shoal_slot *slot = shoal_reserve(writer, "", &shape);
    shoal_put_columns(writer, "", table->column, table->columns);
    if (table->is_unnamed && table->column[0].name) {
        json_t *marks = shoal_new_object(arena);
        shoal_set_whole(marks, "are_positions", 1);
        shoal_put_attributes(writer, "/columns", marks);
    }
    put_target(arena, writer, "y", table);
    TRY(shoal_open_slots(writer));
    for (int64_t first = 0; first < table->rows.local && !shoal_has_failed(arena->world);
         first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        shoal_fill(slot, table->rows.first + first, rows.count, rows.values);
    }
    return SHOAL_OK;
}

shoal_status shoal_save_table(const shoal_output *output, const shoal_table *table, bool is_ratings,
                              json_t *run) {
    SHOAL_SCRATCH(scratch, output->world);
    if (table->columns == 0)
        shoal_fail(output->world, "the data has no columns but the target");
    shoal_writer *writer = NULL;
    TRY(shoal_start_writing(scratch, output, "shoal-data", NULL, &writer));
    shoal_put_attributes(writer, "/run", run);
    TRY(is_ratings ? put_ratings(scratch, writer, table) : put_matrix(scratch, writer, table));
    return shoal_finish_writing(writer);
}
