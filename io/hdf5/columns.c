#include "io/hdf5/columns.h"

#include "algorithms/columns/names.h"
#include "io/hdf5/attributes.h"
#include "io/hdf5/read_labels.h"
#include "io/saved/json.h"
#include "mpi/unicode.h"

#include <stdlib.h>

void shoal_put_columns(shoal_writer *writer, const char *group, const shoal_column *columns,
                       int64_t count) {
    SHOAL_SCRATCH(scratch, shoal_writer_world(writer));
    const char **names = count && columns[0].name ? SHOAL_NEW(scratch, const char *, count) : NULL;
    for (int64_t column = 0; column < count; column++) {
        if (names)
            names[column] = columns[column].name;
        if (columns[column].categories.count)
            shoal_put_labels(writer, group,
                             shoal_format(scratch, "categories/%" PRId64, column + 1),
                             &columns[column].categories);
    }
    if (!names)
        return;
    shoal_put_labels(writer, group, "columns", &(shoal_labels){.count = count, .text = names});
    const int64_t words =
        count - shoal_count_plain_columns(&(shoal_table){.columns = count, .column = columns});
    json_t *marks = shoal_new_object(scratch);
    if (words)
        shoal_set_whole(marks, "words", words);
    shoal_put_attributes(writer, shoal_format(scratch, "%s/columns", group), marks);
}

shoal_labels shoal_read_categories(const shoal_reader *reader, const char *path) {
    const shoal_dataset dataset = shoal_open_dataset(reader, path);
    shoal_require_stored(&dataset);
    const shoal_labels labels = shoal_read_labels(reader->arena, &dataset, 0, dataset.shape[0]);
    if (labels.count >= INT32_MAX || !shoal_are_sorted(&labels))
        shoal_fail(reader->arena->world, "%s in %s is not a sorted list of distinct labels", path,
                   reader->path);
    return labels;
}

void shoal_read_names(const shoal_reader *reader, const char *path, shoal_column *columns,
                      int64_t count) {
    const shoal_dataset dataset = shoal_open_dataset(reader, path);
    if (dataset.shape[0] != count)
        shoal_fail(reader->arena->world, "%s in %s has %" PRId64 " names for %" PRId64 " columns",
                   path, reader->path, dataset.shape[0], count);
    const shoal_labels names = shoal_read_labels(reader->arena, &dataset, 0, count);
    const json_t *marks = shoal_read_attributes(reader->arena, reader, path);
    const int64_t words = json_integer_value(json_object_get(marks, "words"));
    SHOAL_SCRATCH(scratch, reader->arena->world);
    const char **sorted = SHOAL_NEW(scratch, const char *, names.count);
    if (!sorted)
        return;
    for (int64_t column = 0; column < names.count; column++) {
        columns[column].name = sorted[column] = shoal_composed(reader->arena, names.text[column]);
        columns[column].is_word = count - column <= words;
    }
    shoal_refuse_equal_names(scratch->world, reader->path, sorted, names.count);
}

shoal_column *shoal_read_columns(const shoal_reader *reader, const char *group, int64_t count) {
    shoal_world *world = reader->arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_column *columns = SHOAL_NEW(reader->arena, shoal_column, count);
    const char *names = shoal_format(scratch, "%s/columns", group);
    if (columns && shoal_object_at(reader, names) == H5I_DATASET)
        shoal_read_names(reader, names, columns, count);
    const char *lists = shoal_format(scratch, "%s/categories", group);
    const shoal_labels positions = shoal_list_group(scratch, reader, lists);
    for (int64_t i = 0; columns && i < positions.count; i++) {
        const char *path = shoal_format(scratch, "%s/%s", lists, positions.text[i]);
        char *end = NULL;
        const int64_t position = strtoll(positions.text[i], &end, 10);
        if (*end || position < 1 || position > count || columns[position - 1].is_word)
            shoal_fail(world, "%s in %s belongs to none of the %" PRId64 " columns", path,
                       reader->path, count);
        else
            columns[position - 1].categories = shoal_read_categories(reader, path);
    }
    return columns;
}
