#include "io/hdf5/table.h"

#include "algorithms/columns/names.h"
#include "io/hdf5/attributes.h"
#include "io/hdf5/columns.h"
#include "io/hdf5/lists.h"
#include "io/hdf5/matrix.h"
#include "io/reading/ratings_matrix.h"
#include "io/reading/ratings_pairs.h"
#include "io/saved/json.h"
#include "mpi/messages.h"

#include <math.h>
#include <string.h>

enum { MOST_LISTED = 8 };

/* A job that spills holds no part of a larger file, however many ranks share it. */
static const int64_t MOST_HELD_FILE_BYTES = INT64_C(2) << 30;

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

static bool is_marked(const shoal_reader *reader, const char *path, const char *mark) {
    return json_object_get(shoal_read_attributes(reader->arena, reader, path), mark);
}

static bool is_called(const shoal_reader *reader, const char *path, const char *name) {
    return shoal_find_column(&(shoal_column){.name = shoal_list_name(reader, path)}, 1, name) == 0;
}

/* The list that is the target: `usual`, unless the request names another list or a column. */
static const char *find_target(const shoal_reader *reader, const shoal_input_request *request,
                               const char *usual, const shoal_table *table) {
    const bool has_usual = shoal_list_entries(reader, usual);
    const char *wanted = request->target;
    if (!wanted || (has_usual && is_called(reader, usual, wanted)))
        return has_usual ? usual : NULL;
    const char *path = shoal_find_list(reader, wanted);
    if (path)
        return path;
    if (wanted[0] == '/' && !request->may_lack_target)
        fail_no_array(reader, wanted, "--target takes the path of an array");
    const bool is_column = shoal_find_column(table->column, table->columns, wanted) >= 0;
    return has_usual && request->may_lack_target && !is_column ? usual : NULL;
}

static shoal_status add_target(const shoal_row_list *list, const shoal_input_request *request,
                               shoal_table *table) {
    const shoal_reader *reader = list->reader;
    if (list->path)
        table->target.name = shoal_list_name(reader, list->path);
    const bool has_classes = list->path && is_marked(reader, list->path, "are_classes");
    TRY(shoal_agree(reader->arena->world));
    if (!list->path || request->ignores_target)
        return SHOAL_OK;
    if (!has_classes)
        TRY(shoal_read_list_numbers(list, &table->numbers));
    int32_t *labels = NULL;
    if (!table->numbers)
        TRY(shoal_read_list_codes(list, reader->arena, &table->target.categories, &labels));
    table->labels = labels;
    return SHOAL_OK;
}

/* The weights that `import` kept need no option. */
static const char *find_weights(const shoal_reader *reader, const char *wanted) {
    const bool has_own =
        shoal_own_format(reader, shoal_read_attributes(reader->arena, reader, "/")) &&
        shoal_list_entries(reader, "/weight");
    if (has_own && (!wanted || is_called(reader, "/weight", wanted)))
        return "/weight";
    return wanted ? shoal_find_list(reader, wanted) : NULL;
}

/* Adds the target, weights and kept columns that are lists of their own. */
static shoal_status add_lists(const shoal_reader *reader, const shoal_input_request *request,
                              const char *beside, shoal_table *table) {
    shoal_world *world = reader->arena->world;
    const char *usual = request->is_ratings ? "/rating" : "/y";
    shoal_row_list list = {reader, find_target(reader, request, usual, table), beside, table->rows};
    TRY(add_target(&list, request, table));
    list.path = find_weights(reader, request->weight);
    shoal_kept_column *kept = SHOAL_NEW(reader->arena, shoal_kept_column, request->keep.count);
    TRY(shoal_agree(world));
    if (list.path)
        TRY(shoal_read_list_numbers(&list, &table->weights));
    if (list.path && !table->weights)
        shoal_fail(world, "the weights %s in %s are not numbers", list.path, reader->path);
    for (int64_t i = 0; i < request->keep.count; i++) {
        const char *name = request->keep.items[i];
        const bool is_usual = shoal_list_entries(reader, usual) && is_called(reader, usual, name);
        list.path = is_usual ? usual : shoal_find_list(reader, name);
        TRY(shoal_agree(world));
        if (!list.path)
            continue;
        kept[i].name = shoal_list_name(reader, list.path);
        TRY(shoal_read_list_cells(&list, &kept[i].cells));
    }
    table->kept = kept;
    return shoal_agree(world);
}

static shoal_status read_ids(shoal_arena *scratch, const shoal_row_list *list, shoal_labels *ids,
                             int32_t **codes) {
    TRY(shoal_read_list_codes(list, scratch, ids, codes));
    for (int64_t row = 0; row < list->rows.local; row++)
        if ((*codes)[row] < 0)
            shoal_fail(scratch->world, "%s in %s has no id in row %" PRId64, list->path,
                       list->reader->path, list->rows.first + row + 1);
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
    column[0].name = is_marked(reader, user, "name") ? shoal_list_name(reader, user) : "user";
    column[1].name = is_marked(reader, item, "name") ? shoal_list_name(reader, item) : "item";
    int32_t *codes[2];
    TRY(read_ids(scratch, &(shoal_row_list){reader, user, user, rows}, &column[0].categories,
                 &codes[0]));
    TRY(read_ids(scratch, &(shoal_row_list){reader, item, user, rows}, &column[1].categories,
                 &codes[1]));
    TRY(shoal_pair_ids(arena, rows, column, codes, table));
    shoal_arena_clear(scratch);
    return add_lists(reader, request, user, table);
}

/* A category is used as an index, so a file's word for it is not enough. */
static shoal_status check_codes(const shoal_reader *reader, const shoal_table *table) {
    SHOAL_SCRATCH(scratch, reader->arena->world);
    int64_t *coded = SHOAL_NEW(scratch, int64_t, table->columns);
    int64_t count = 0;
    for (int64_t column = 0; coded && column < table->columns; column++)
        if (table->column[column].categories.count)
            coded[count++] = column;
    for (int64_t first = 0; count && first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        for (int64_t row = 0; row < rows.count; row++)
            for (int64_t i = 0; i < count; i++) {
                const double categories = (double)table->column[coded[i]].categories.count;
                const double code = shoal_cell_at(&rows, row, coded[i]);
                if (code < 0 || code >= categories || code > floor(code))
                    shoal_fail(scratch->world,
                               "row %" PRId64 " of %s has no position in /categories/%" PRId64,
                               table->rows.first + first + row + 1, reader->path, coded[i] + 1);
            }
    }
    return shoal_agree(scratch->world);
}

/* The array of a matrix's column names: shoal's own, or the index of AnnData's /var. */
static const char *find_names(const shoal_reader *reader, const char *matrix) {
    const bool is_usual = strcmp(matrix, "/X") == 0;
    if (is_usual && shoal_object_at(reader, "/columns") == H5I_DATASET)
        return "/columns";
    const bool is_raw = strcmp(matrix, "/raw/X") == 0;
    if (!is_usual && !is_raw && strncmp(matrix, "/layers/", 8) != 0)
        return NULL;
    const char *frame = is_raw ? "/raw/var" : "/var";
    const char *index =
        shoal_get_text(shoal_read_attributes(reader->arena, reader, frame), "_index");
    return index ? shoal_list_entries(reader, shoal_format(reader->arena, "%s/%s", frame, index))
                 : NULL;
}

static int64_t length_of(const shoal_reader *reader, const char *list) {
    const char *entries = list ? shoal_list_entries(reader, list) : NULL;
    return entries ? shoal_open_dataset(reader, entries).shape[0] : -1;
}

/* R, Julia and MATLAB store a matrix's columns as HDF5's rows. It is turned only if something fits
 * that way alone, and nothing fits as it is stored. */
static bool is_transposed(const shoal_matrix *matrix, const shoal_input_request *request,
                          const char *names) {
    const shoal_reader *reader = matrix->reader;
    const shoal_table *known = request->trained_on;
    const int64_t *shape = matrix->shape;
    const int64_t rows = length_of(reader, find_target(reader, request, "/y", &(shoal_table){0}));
    int64_t columns = length_of(reader, names);
    const bool may_have_more = request->drop.count || request->keep.count || request->weight ||
                               (known && known->is_unnamed && known->column[0].name);
    const bool is_by_model =
        rows < 0 && columns < 0 && known && !may_have_more && !matrix->is_sparse;
    if (is_by_model)
        columns = known->columns;
    if (shape[0] == shape[1] && shape[0] > 1 && !matrix->is_sparse &&
        !is_marked(reader, "/", "format"))
        shoal_note(reader->arena->world,
                   "%s in %s is square, so its rows are taken as stored; from R, write t(X)",
                   matrix->path, reader->path);
    if (matrix->is_list || rows == shape[0] || columns == shape[1] ||
        (rows != shape[1] && columns != shape[0]))
        return false;
    shoal_warn(reader->arena->world,
               "%s in %s is read transposed, as R writes it, to fit the %s: %" PRId64
               " rows of %" PRId64 " columns",
               matrix->path, reader->path,
               is_by_model        ? "model"
               : rows == shape[1] ? "target"
                                  : "names",
               shape[1], shape[0]);
    return true;
}

static shoal_status read_matrix(const shoal_reader *reader, const char *path,
                                const shoal_input_request *request, shoal_table *table) {
    shoal_arena *arena = reader->arena;
    const char *names = find_names(reader, path);
    shoal_matrix matrix = shoal_find_matrix(reader, path);
    TRY(shoal_agree(arena->world));
    matrix.is_streamed =
        request->is_streamed || (arena->world->spills && reader->bytes > MOST_HELD_FILE_BYTES);
    matrix.is_transposed = !request->is_ratings && is_transposed(&matrix, request, names);
    TRY(shoal_open_matrix(&matrix, table));
    if (request->is_ratings) {
        const shoal_table cells = *table;
        return shoal_ratings_of_matrix(arena, reader->path, &cells, table);
    }
    shoal_column *columns = strcmp(path, "/X") == 0
                                ? shoal_read_columns(reader, "", table->columns)
                                : SHOAL_NEW(arena, shoal_column, table->columns);
    TRY(shoal_agree(arena->world));
    if (names && !columns[0].name)
        shoal_read_names(reader, names, columns, table->columns);
    table->column = columns;
    TRY(shoal_agree(arena->world));
    table->is_unnamed = !columns[0].name || is_marked(reader, "/columns", "are_positions");
    TRY(check_codes(reader, table));
    return add_lists(reader, request, path, table);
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
    const bool has_triples =
        request->is_ratings && !path.inside && !request->matrix &&
        (!has_matrix || request->user || shoal_object_at(reader, "/user") == H5I_DATASET);
    if (!has_triples && !has_matrix && shoal_object_at(reader, "/rating") == H5I_DATASET &&
        !request->is_ratings)
        shoal_fail(arena->world,
                   "%s holds ratings, which only models of ratings and import --ratings take",
                   path.file);
    if (!has_triples && !has_matrix)
        fail_no_array(reader, matrix, "name the table's array as FILE:/path");
    TRY(shoal_agree(arena->world));
    TRY(has_triples ? read_ratings(reader, request, table)
                    : read_matrix(reader, matrix, request, table));
    const json_t *marks = shoal_read_attributes(arena, reader, "/");
    if (shoal_own_format(reader, marks))
        table->conventions = shoal_get_conventions(marks);
    return shoal_agree(arena->world);
}
