#include "tests/support/text_tables.h"

#include <math.h>
#include <string.h>

static const char *spelled(const shoal_column *column, double value) {
    char number[SHOAL_NUMBER_BYTES];
    if (isnan(value))
        return "_";
    if (column->categories.count > 0)
        return shoal_format(test_arena, "<%s>", column->categories.text[(int64_t)value]);
    shoal_spell_number(value, number);
    return shoal_format(test_arena, "%s", number);
}

static const char *row_as_text(const shoal_table *table, int64_t row) {
    const char *text = "|";
    const shoal_rows rows = shoal_table_block(table, row - row % table->rows.block);
    for (int64_t column = 0; column < table->columns; column++) {
        const double value = shoal_cell_at(&rows, row % table->rows.block, column);
        text = shoal_format(test_arena, "%s%s ", text, spelled(&table->column[column], value));
    }
    if (table->weights)
        text = shoal_format(test_arena, "%s*%g ", text, table->weights[row]);
    for (int64_t i = 0; i < table->kept_count; i++)
        text = shoal_format(test_arena, "%s[%s] ", text, table->kept[i].cells.text[row]);
    if (!shoal_has_target(table))
        return text;
    const double target = table->numbers           ? table->numbers[row]
                          : table->labels[row] < 0 ? (double)NAN
                                                   : table->labels[row];
    return shoal_format(test_arena, "%s=%s", text, spelled(&table->target, target));
}

const char *table_as_text(shoal_table table) {
    const char *text = "";
    for (int64_t column = 0; test_world->rank == 0 && column < table.columns; column++)
        text = shoal_format(test_arena, "%s%s ", text, table.column[column].name);
    for (int64_t row = 0; row < table.rows.local; row++)
        text = shoal_format(test_arena, "%s%s", text, row_as_text(&table, row));
    shoal_parcel all;
    CHECK_OK(shoal_concatenate(test_arena, text, (int64_t)strlen(text), 1, &all));
    return shoal_format(test_arena, "%.*s", (int)all.count, (const char *)all.items);
}

static const char *file_as_text(const char *path, const shoal_input_request *request) {
    shoal_table table;
    CHECK_OK(shoal_read_delimited(test_arena, path, request, &table));
    return table_as_text(table);
}

const char *read_path(const char *path, const shoal_input_request *request) {
    shoal_input_request streamed = *request;
    streamed.is_streamed = true;
    const char *text = file_as_text(path, request);
    CHECK_TEXT(file_as_text(path, &streamed), text);
    return text;
}

const char *read_as(const char *text, const shoal_input_request *request) {
    return read_path(test_file("table.csv", text), request);
}

shoal_table opened(const char *path, const shoal_input_request *request) {
    shoal_table table;
    CHECK_OK(shoal_open_input(test_arena, path, request, &table));
    return table;
}

shoal_status attempt(const char *text, const shoal_input_request *request) {
    shoal_table table;
    return shoal_read_delimited(test_arena, test_file("table.csv", text), request, &table);
}

const char *repeated(const char *text, int times) {
    char *all = SHOAL_NEW(test_arena, char, (int64_t)strlen(text) * times + 1);
    for (char *end = all; times > 0; times--)
        end = stpcpy(end, text);
    return all;
}
