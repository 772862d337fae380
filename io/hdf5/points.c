#include "io/hdf5/points.h"

#include "io/hdf5/attributes.h"
#include "io/hdf5/read_labels.h"
#include "io/hdf5/reader.h"
#include "io/saved/json.h"

#include <math.h>
#include <string.h>

void shoal_put_projection(shoal_writer *writer, const shoal_points *points) {
    SHOAL_SCRATCH(scratch, shoal_writer_world(writer));
    const int64_t count = points->count;
    double *places = SHOAL_NEW(scratch, double, count * points->axes);
    const char **cells = SHOAL_NEW(scratch, const char *, count);
    for (int64_t at = 0; places && at < count * points->axes; at++)
        places[at] = (at % points->axes ? points->ys : points->xs)[at / points->axes];
    shoal_put_array(
        writer, "/projection",
        &(shoal_array){"embedding", SHOAL_FLOAT64, 2, {count, points->axes}, .values = places});
    if (points->labels.count && cells) {
        for (int64_t at = 0; at < count; at++)
            cells[at] =
                isnan(points->targets[at]) ? "" : points->labels.text[(int64_t)points->targets[at]];
        shoal_put_labels(writer, "/projection", "target", &(shoal_labels){count, .text = cells});
    } else if (points->targets) {
        shoal_put_array(
            writer, "/projection",
            &(shoal_array){"target", SHOAL_FLOAT64, 1, {count, 1}, .values = points->targets});
    }
    json_t *marks = shoal_new_object(scratch);
    shoal_set_whole(marks, "rows", points->rows);
    shoal_put_attributes(writer, "/projection", marks);
}

/* Has no `path` if there is none. */
static shoal_dataset find_target(const shoal_reader *reader, const char *group, int64_t rows,
                                 const char **name) {
    const shoal_labels names = shoal_list_group(reader->arena, reader, *group ? group : "/");
    shoal_dataset found = {0};
    int64_t lists = 0;
    for (int64_t at = 0; at < names.count; at++) {
        const char *path = shoal_format(reader->arena, "%s/%s", group, names.text[at]);
        if (shoal_object_at(reader, path) != H5I_DATASET)
            continue;
        const shoal_dataset list = shoal_open_dataset(reader, path);
        if (list.axes != 1 || list.shape[0] != rows)
            continue;
        found = list;
        lists++;
        *name = names.text[at];
        if (strcmp(*name, "target") == 0)
            return found;
    }
    return lists == 1 ? found : (shoal_dataset){0};
}

static shoal_status read_classes(shoal_arena *arena, const shoal_dataset *target,
                                 shoal_points *points, shoal_labels *classes) {
    const char **cells = SHOAL_NEW(arena, const char *, points->own_count);
    for (int64_t at = 0; cells && at < points->own_count; at++)
        cells[at] = shoal_read_label(arena, target, (int64_t)points->own[at].key);
    TRY(shoal_agree(arena->world));
    TRY(shoal_unite_labels(arena, &(shoal_labels){points->own_count, .text = cells}, classes));
    for (int64_t at = 0; at < points->own_count; at++)
        points->targets[points->own[at].value] =
            *cells[at] ? (double)shoal_find_composed(arena->world, classes, cells[at])
                       : (double)NAN;
    return SHOAL_OK;
}

shoal_status shoal_read_points(shoal_arena *arena, const char *path, const char *group,
                               int64_t most, shoal_points *points, const char **target_name) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_reader *reader = NULL;
    TRY(shoal_open_reader(scratch, path, &reader));
    *points = (shoal_points){0};
    const char *name = shoal_format(scratch, "%s/embedding", group);
    const shoal_dataset places = shoal_open_if_present(reader, name);
    TRY(shoal_agree(arena->world));
    if (!places.shape[0])
        return SHOAL_OK;
    const shoal_dataset target = find_target(reader, group, places.shape[0], &name);
    *target_name = shoal_format(arena, "%s", name);
    const shoal_partition rows = shoal_own_partition(arena->world, places.shape[0]);
    double *place = SHOAL_NEW(scratch, double, places.shape[1] + 1);
    TRY(shoal_agree(arena->world));
    TRY(shoal_choose_points(arena, &rows, most, target.path, points));
    points->axes = shoal_min(2, places.shape[1]);
    for (int64_t at = 0; at < points->own_count; at++) {
        const int64_t row = (int64_t)(points->own[at].key += (uint64_t)rows.first);
        const int64_t point = points->own[at].value;
        shoal_read_rows(&places, SHOAL_FLOAT64, row, 1, place);
        points->xs[point] = place[0];
        points->ys[point] = place[1];
        if (target.path && target.kind != H5T_STRING)
            shoal_read_rows(&target, SHOAL_FLOAT64, row, 1, &points->targets[point]);
    }
    shoal_labels classes = {0};
    if (target.path && target.kind == H5T_STRING)
        TRY(read_classes(arena, &target, points, &classes));
    if (*group)
        points->rows =
            shoal_max(rows.global, json_integer_value(json_object_get(
                                       shoal_read_attributes(scratch, reader, group), "rows")));
    return shoal_unite_points(arena, &classes, points);
}
