/* Rows as points on a map. */
#include "io/hdf5/points.h"
#include "io/report/figures/learned.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_NUMBERED_CLASSES = 24 };

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A few whole numbers are classes. Gives how many there are, or 0. */
static int64_t find_numbered_classes(const shoal_points *points, double *numbers) {
    size_t count = 0;
    for (int64_t at = 0; at < points->count; at++) {
        const double target = points->targets[at];
        if (isnan(target) || bsearch(&target, numbers, count, sizeof target, rising))
            continue;
        if (count == MOST_NUMBERED_CLASSES || isinf(target) || target != floor(target))
            return 0;
        numbers[count++] = target;
        qsort(numbers, count, sizeof target, rising);
    }
    return (int64_t)count;
}

static void colour_by_target(shoal_arena *arena, const shoal_points *points, shoal_scatter *chart) {
    double numbers[MOST_NUMBERED_CLASSES];
    const int64_t numbered = points->labels.count ? 0 : find_numbered_classes(points, numbers);
    const shoal_labels names =
        numbered ? shoal_labels_of_numbers(arena, numbers, numbered) : points->labels;
    int32_t *classes = names.count ? SHOAL_NEW(arena, int32_t, points->count) : NULL;
    for (int64_t at = 0; classes && at < points->count; at++) {
        const double target = points->targets[at];
        classes[at] = isnan(target) ? -1 : numbered ? 0 : (int32_t)target;
        while (numbered && !isnan(target) && numbers[classes[at]] != target)
            classes[at]++;
    }
    chart->classes = classes;
    chart->class_names = names.text;
    chart->class_count = names.count;
    chart->shades = classes ? NULL : points->targets;
}

void shoal_draw_map(const shoal_subject *subject, const shoal_points *points,
                    shoal_map_labels labels) {
    shoal_arena *arena = subject->arena;
    const char *target = labels.target ? labels.target : "the target";
    if (!target[strspn(target, "0123456789")])
        target = shoal_format(arena, "column %s", target);
    shoal_scatter chart = {.x.label = labels.axes[0],
                           .y.label = labels.axes[1],
                           .count = points->count,
                           .xs = points->xs,
                           .ys = points->ys,
                           .shade_label = target,
                           .has_equal_axes = points->axes == 2};
    double *spaced = points->axes == 1 ? SHOAL_NEW(arena, double, points->count) : NULL;
    for (int64_t at = 0; spaced && at < points->count; at++)
        spaced[at] = (double)at / (double)points->count;
    if (spaced) {
        chart.ys = spaced;
        chart.y.label = "at random, to part the points";
    }
    if (points->targets)
        colour_by_target(arena, points, &chart);
    if (points->count == 0 || shoal_has_failed(arena->world))
        return;
    const char *sample =
        points->count < points->rows
            ? shoal_format(arena, "A seeded sample of %" PRId64 " of the", points->count)
            : "All";
    const char *colours = points->targets ? shoal_format(arena, ", coloured by %s", target) : "";
    const char *caption = shoal_format(arena, "%s %" PRId64 " rows%s. %s", sample, points->rows,
                                       colours, labels.remark);
    shoal_draw_scatter(shoal_begin_figure(subject->page, labels.id, labels.title, caption), &chart);
    shoal_end_figure(subject->page);
}

static shoal_status draw_neighbourhoods(const shoal_subject *subject, const shoal_points *points,
                                        const char *title, const char *target) {
    shoal_draw_map(subject, points,
                   (shoal_map_labels){"embedding",
                                      title,
                                      {"component 1", "component 2"},
                                      target,
                                      "Rows that lie together are alike; the sizes of groups and "
                                      "the distances between them say little."});
    return shoal_agree(subject->arena->world);
}

shoal_status shoal_draw_embedding(const shoal_subject *subject) {
    shoal_points points;
    TRY(shoal_sample_embedding(subject->arena, subject->model, SHOAL_MOST_POINTS, &points));
    return draw_neighbourhoods(subject, &points, "Map of the training rows",
                               subject->model->schema.target.name);
}

shoal_status shoal_draw_embedded_data(const shoal_subject *subject) {
    shoal_points points;
    TRY(shoal_sample_placed_rows(subject->arena, subject->model, subject->data, SHOAL_MOST_POINTS,
                                 &points));
    return draw_neighbourhoods(subject, &points, "These rows on the model's map",
                               subject->data->target.name);
}

shoal_status shoal_draw_predicted_places(const shoal_subject *subject) {
    shoal_points points;
    shoal_map_labels labels = {
        "embedding", "Map of the rows", {"component 1", "component 2"}, .remark = ""};
    TRY(shoal_read_points(subject->arena, subject->path, "", SHOAL_MOST_POINTS, &points,
                          &labels.target));
    shoal_draw_map(subject, &points, labels);
    return shoal_agree(subject->arena->world);
}
