#include "io/hdf5/table.h"
#include "io/hdf5/coded.h"
#include "io/hdf5/columns.h"
#include "io/hdf5/matrix.h"
#include "io/json.h"

#include "algorithms/columns/names.h"

#include <math.h>
#include <string.h>

enum { MOST_LISTED = 8 };

static const char *absolute(shoal_arena *arena, const char *path) {
    return path[0] == '/' ? path : shoal_format(arena, "/%s", path);
}

static void fail_no_array(const shoal_reader *reader, const char *path, const char *advice) {
    SHOAL_SCRATCH(scratch, reader->arena->world);
    const shoal_labels names = shoal_list_group(scratch, reader, "/");
    const char *list = names.count ? "" : " nothing";
    for (int64_t i = 0; i < shoal_min(names.count, MOST_LISTED); i++)
        list = shoal_format(scratch, "%s%s /%.40s", list, i ? "," : "", names.text[i]);
    shoal_fail(scratch->world, "%s has no %s, but%s%s; %s", reader->path, path, list,
               names.count > MOST_LISTED ? ", ..." : "", advice);
}

/* An array with one value for each of `rows`. */
static shoal_dataset open_list(const shoal_reader *reader, const char *path, const char *beside,
                               int64_t rows) {
    const shoal_dataset dataset = shoal_open_dataset(reader, path);
    if (dataset.shape[1] != 1)
        shoal_fail(reader->arena->world, "%s in %s has %" PRId64 " columns, and must have one",
                   path, reader->path, dataset.shape[1]);
    if (dataset.shape[0] != rows)
        shoal_fail(reader->arena->world, "%s in %s has %" PRId64 " rows, but %s has %" PRId64, path,
                   reader->path, dataset.shape[0], beside, rows);
    return dataset;
}

/* Integers that float64 would round can only be labels. */
static bool are_too_large(const shoal_dataset *dataset, const double *numbers, int64_t count) {
    int64_t large = 0;
    if (dataset->kind == H5T_INTEGER && H5Tget_size(dataset->type) > sizeof(int32_t))
        for (int64_t row = 0; row < count; row++)
            large += fabs(numbers[row]) >= 0x1p53;
    return shoal_total(dataset->reader->arena->world, large) > 0;
}

static shoal_status read_target(const shoal_reader *reader, const char *path, const char *beside,
                                shoal_table *table) {
    shoal_arena *arena = reader->arena;
    const shoal_dataset dataset = open_list(reader, path, beside, table->rows.global);
    if (dataset.kind != H5T_STRING)
        table->numbers =
            shoal_load_rows(arena, &dataset, SHOAL_FLOAT64, table->rows.first, table->rows.local);
    TRY(shoal_agree(arena->world));
    if (table->numbers && !are_too_large(&dataset, table->numbers, table->rows.local))
        return SHOAL_OK;
    int32_t *labels = NULL;
    TRY(shoal_read_coded(arena, &dataset, &table->rows, &table->target.categories, &labels));
    table->numbers = NULL;
    table->labels = labels;
    return SHOAL_OK;
}

/* What the array was called before `import`, or else its path. */
static const char *name_of(const shoal_reader *reader, const char *path) {
    const char *name = shoal_get_text(shoal_read_attributes(reader->arena, reader, path), "name");
    return name ? name : path + (strrchr(path, '/') == path);
}

/* The array that is the target: `usual`, unless the request names another array or a column. */
static const char *find_target(const shoal_reader *reader, const shoal_input_request *request,
                               const char *usual, const shoal_table *table) {
    const bool has_usual = shoal_object_at(reader, usual) == H5I_DATASET;
    const char *wanted = request->target;
    if (!wanted)
        return has_usual ? usual : NULL;
    if (has_usual &&
        shoal_find_column(&(shoal_column){.name = name_of(reader, usual)}, 1, wanted) == 0)
        return usual;
    if (*wanted && shoal_object_at(reader, absolute(reader->arena, wanted)) == H5I_DATASET)
        return absolute(reader->arena, wanted);
    if (wanted[0] == '/' && !request->may_lack_target)
        fail_no_array(reader, wanted, "--target takes the path of an array");
    const bool is_column = shoal_find_column(table->column, table->columns, wanted) >= 0;
    return has_usual && request->may_lack_target && !is_column ? usual : NULL;
}

static shoal_status add_target(const shoal_reader *reader, const shoal_input_request *request,
                               const char *usual, const char *beside, shoal_table *table) {
    const char *path = find_target(reader, request, usual, table);
    if (path)
        table->target.name = name_of(reader, path);
    TRY(shoal_agree(reader->arena->world));
    return path && !request->ignores_target ? read_target(reader, path, beside, table) : SHOAL_OK;
}

static shoal_status read_ids(shoal_arena *scratch, const shoal_reader *reader, const char *path,
                             const char *beside, const shoal_partition *rows, shoal_labels *ids,
                             int32_t **codes) {
    const shoal_dataset dataset = open_list(reader, path, beside, rows->global);
    TRY(shoal_agree(scratch->world));
    TRY(shoal_read_coded(scratch, &dataset, rows, ids, codes));
    for (int64_t row = 0; dataset.kind != H5T_INTEGER && row < rows->local; row++)
        if ((*codes)[row] < 0)
            shoal_fail(scratch->world, "%s in %s has no id in row %" PRId64, path, reader->path,
                       rows->first + row + 1);
    return shoal_agree(scratch->world);
}

static shoal_status read_ratings(const shoal_reader *reader, const shoal_input_request *request,
                                 shoal_table *table) {
    shoal_arena *arena = reader->arena;
    SHOAL_SCRATCH(scratch, arena->world);
    const char *user = absolute(arena, request->user ? request->user : "user");
    const char *item = absolute(arena, request->item ? request->item : "item");
    if (shoal_object_at(reader, user) != H5I_DATASET)
        fail_no_array(reader, user, "name the ratings' arrays with --user, --item and --target");
    const shoal_partition rows =
        shoal_own_partition(arena->world, shoal_open_dataset(reader, user).shape[0]);
    if (rows.global == 0)
        shoal_fail(arena->world, "%s in %s is empty", user, reader->path);
    shoal_column *column = SHOAL_NEW(arena, shoal_column, 2);
    TRY(shoal_agree(arena->world));
    column[0].name = "user";
    column[1].name = "item";
    int32_t *codes[2];
    TRY(read_ids(scratch, reader, user, user, &rows, &column[0].categories, &codes[0]));
    TRY(read_ids(scratch, reader, item, user, &rows, &column[1].categories, &codes[1]));

    const bool is_wide =
        shoal_max(column[0].categories.count, column[1].categories.count) > SHOAL_FLOAT32_COUNTS_TO;
    const shoal_type type = is_wide ? SHOAL_FLOAT64 : SHOAL_FLOAT32;
    void *pairs = shoal_allocate(arena, 2 * rows.local, shoal_type_bytes(type));
    TRY(shoal_agree(arena->world));
    for (int64_t row = 0; row < rows.local; row++)
        for (int side = 0; side < 2; side++)
            shoal_set_value(pairs, type, 2 * row + side, codes[side][row]);
    shoal_arena_clear(scratch);
    *table = (shoal_table){.rows = rows,
                           .columns = 2,
                           .column = column,
                           .type = type,
                           .source.whole = {rows.local, 2, type, .values = pairs}};
    return add_target(reader, request, "/rating", user, table);
}

/* A category is used as an index, so a file's word for it is not enough. */
static shoal_status check_codes(const shoal_reader *reader, const shoal_table *table) {
    bool has_categories = false;
    for (int64_t column = 0; column < table->columns; column++)
        has_categories |= table->column[column].categories.count > 0;
    for (int64_t first = 0; has_categories && first < table->rows.local;
         first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        for (int64_t row = 0; row < rows.count; row++)
            for (int64_t column = 0; column < rows.columns; column++) {
                const double count = (double)table->column[column].categories.count;
                const double code = shoal_cell_at(&rows, row, column);
                if (count > 0 && (code < 0 || code >= count || code > floor(code)))
                    shoal_fail(reader->arena->world,
                               "row %" PRId64 " of %s has no position in /categories/%" PRId64,
                               table->rows.first + first + row + 1, reader->path, column + 1);
            }
    }
    return shoal_agree(reader->arena->world);
}

static void check_format(const shoal_reader *reader, shoal_path path) {
    const json_t *marks = shoal_read_attributes(reader->arena, reader, "/");
    const char *format = shoal_own_format(reader, marks);
    if (!path.inside && format && strcmp(format, "shoal-data") != 0)
        shoal_fail(reader->arena->world,
                   "%s is a %s file where data is expected; an array in it is named as %s:/path",
                   path.file, format, path.file);
}

shoal_status shoal_read_hdf5_table(shoal_arena *arena, shoal_path path,
                                   const shoal_input_request *request, shoal_table *table) {
    const shoal_reader *reader = NULL;
    TRY(shoal_open_reader(arena, path.file, &reader));
    check_format(reader, path);
    const char *matrix = path.inside ? path.inside : "/X";
    const bool has_matrix = shoal_object_at(reader, matrix) != H5I_BADID;
    if (request->is_ratings)
        return read_ratings(reader, request, table);
    if (!has_matrix && shoal_object_at(reader, "/rating") == H5I_DATASET)
        shoal_fail(arena->world, "%s holds ratings, which only als and import --ratings take",
                   path.file);
    if (!has_matrix)
        fail_no_array(reader, matrix, "name the table's array as FILE:/path");
    TRY(shoal_open_matrix(reader, matrix, table));
    const bool is_usual = strcmp(matrix, "/X") == 0;
    table->column = is_usual ? shoal_read_columns(reader, "", table->columns)
                             : SHOAL_NEW(arena, shoal_column, table->columns);
    const json_t *marks = shoal_read_attributes(arena, reader, "/columns");
    TRY(shoal_agree(arena->world));
    table->is_unnamed = !table->column[0].name || json_object_get(marks, "are_positions");
    TRY(check_codes(reader, table));
    return add_target(reader, request, "/y", matrix, table);
}
