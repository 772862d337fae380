#include "io/describe.h"

#include "io/format.h"
#include "io/hdf5/reader.h"
#include "io/json.h"

#include <string.h>

static json_t *describe_array(const shoal_reader *reader, const char *path) {
    shoal_arena *arena = reader->arena;
    const shoal_dataset dataset = shoal_open_dataset(reader, path);
    const char *kind = dataset.kind == H5T_FLOAT                   ? "float"
                       : H5Tget_sign(dataset.type) == H5T_SGN_NONE ? "uint"
                                                                   : "int";
    const char *description =
        shoal_get_text(shoal_read_attributes(arena, reader, path), "description");
    json_t *array = json_object();
    shoal_set_text(array, "path", path);
    shoal_set_text(array, "type",
                   dataset.kind == H5T_STRING
                       ? "text"
                       : shoal_format(arena, "%s%zu", kind, 8 * H5Tget_size(dataset.type)));
    json_t *shape = json_array();
    for (int axis = 0; axis < dataset.axes; axis++)
        json_array_append_new(shape, json_integer(dataset.shape[axis]));
    json_object_set_new(array, "shape", shape);
    shoal_set_text(array, "holds", description);
    return array;
}

static void list_arrays(const shoal_reader *reader, const char *group, json_t *arrays) {
    const shoal_labels names = shoal_list_group(reader->arena, reader, *group ? group : "/");
    for (int64_t i = 0; i < names.count; i++) {
        const char *path = shoal_format(reader->arena, "%s/%s", group, names.text[i]);
        if (shoal_object_at(reader, path) == H5I_DATASET)
            json_array_append_new(arrays, describe_array(reader, path));
    }
}

shoal_status shoal_describe_file(shoal_arena *arena, const char *path, json_t *description,
                                 bool *holds_ratings) {
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_file_format file_format = SHOAL_TEXT_FILE;
    *holds_ratings = false;
    TRY(shoal_find_format(arena->world, path, &file_format));
    if (file_format != SHOAL_HDF5_FILE)
        return SHOAL_OK;
    const shoal_reader *reader = NULL;
    TRY(shoal_open_reader(scratch, path, &reader));
    *holds_ratings = shoal_object_at(reader, "/user") == H5I_DATASET &&
                     shoal_object_at(reader, "/X") == H5I_BADID;
    json_t *marks = shoal_read_attributes(scratch, reader, "/");
    shoal_check_version(reader, marks);
    const char *format = shoal_get_text(marks, "format");
    if (!format || strncmp(format, "shoal-", 6) != 0)
        return shoal_agree(arena->world);
    json_object_update(description, marks);
    if (strcmp(format, "shoal-data") == 0)
        return shoal_agree(arena->world);
    json_object_set(description, "metrics", shoal_read_attributes(scratch, reader, "/metrics"));
    json_object_set(description, "run", shoal_read_attributes(scratch, reader, "/run"));
    json_t *arrays = json_array();
    static const char *const groups[] = {"", "/model", "/history", "/metrics"};
    for (int64_t i = 0; i < SHOAL_COUNT(groups); i++)
        list_arrays(reader, groups[i], arrays);
    json_object_set_new(description, "arrays", arrays);
    return shoal_agree(arena->world);
}
