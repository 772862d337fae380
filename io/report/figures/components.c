/* What a PCA has learned. */
#include "algorithms/linear/pca/pca.h"
#include "io/hdf5/points.h"
#include "io/report/figures/learned.h"

#include <math.h>

enum { MOST_COMPONENTS = 8, MOST_COLUMNS = 24 };

static shoal_status draw_variance(const shoal_subject *subject, const shoal_pca_model *pca) {
    double *each = SHOAL_NEW(subject->arena, double, pca->rank);
    double *total = SHOAL_NEW(subject->arena, double, pca->rank);
    TRY(shoal_agree(subject->arena->world));
    double sum = 0;
    for (int64_t at = 0; at < pca->rank; at++)
        total[at] = sum += each[at] = 100 * pca->share[at];
    shoal_svg *svg = shoal_begin_figure(subject->page, "variance", "Explained variance",
                                        shoal_format(subject->arena,
                                                     "The model keeps %" PRId64 " of %" PRId64
                                                     " directions, with %.4g%% of the variance.",
                                                     pca->rank, pca->columns, sum));
    const shoal_line lines[] = {{"this component", pca->rank, .y = each},
                                {"up to this component", pca->rank, .y = total}};
    if (pca->rank <= MOST_COMPONENTS) {
        shoal_list names = {0};
        for (int64_t at = 0; at < pca->rank; at++)
            shoal_append(svg->arena, &names,
                         shoal_format(svg->arena, "component %" PRId64, at + 1));
        shoal_draw_bars(
            svg, &(shoal_bars){"% of the variance", names.count, names.items, .values = each});
    } else {
        shoal_draw_lines(svg, &(shoal_lines){{"component", .is_whole = true},
                                             {"% of the variance", .greatest = 100},
                                             SHOAL_COUNT(lines),
                                             .lines = lines});
    }
    shoal_end_figure(subject->page);
    return shoal_agree(subject->arena->world);
}

static shoal_status draw_loadings(const shoal_subject *subject, const shoal_pca_model *pca) {
    shoal_arena *arena = subject->arena;
    const shoal_table shape = shoal_encoded_shape(arena, &subject->model->schema);
    const int64_t shown = shoal_min(pca->rank, MOST_COMPONENTS);
    double *largest = SHOAL_NEW(arena, double, pca->columns);
    TRY(shoal_agree(arena->world));
    for (int64_t at = 0; at < shown * pca->columns; at++)
        largest[at % pca->columns] = fmax(largest[at % pca->columns], fabs(pca->components[at]));
    int64_t columns[MOST_COLUMNS];
    const int64_t count = shoal_find_strongest(largest, pca->columns, MOST_COLUMNS, columns);
    double loadings[MOST_COLUMNS * MOST_COMPONENTS];
    const char *names[MOST_COLUMNS], *numbers[MOST_COMPONENTS];
    for (int64_t component = 0; component < shown; component++)
        numbers[component] = shoal_format(arena, "%" PRId64, component + 1);
    for (int64_t row = 0; row < count; row++) {
        names[row] = shoal_column_title(arena, &shape, columns[row]);
        for (int64_t component = 0; component < shown; component++)
            loadings[row * shown + component] =
                round(100 * pca->components[component * pca->columns + columns[row]]) / 100 + 0.0;
    }
    const char *caption = shoal_format(
        arena, "Each column's weight in a component%s.%s",
        count < pca->columns
            ? shoal_format(arena, ", for the %" PRId64 " of %" PRId64 " that weigh most", count,
                           pca->columns)
            : "",
        subject->model->schema.scale == SHOAL_STANDARD
            ? ""
            : " The columns were not standardised, so those with a wide spread lead.");
    shoal_draw_heatmap(shoal_begin_figure(subject->page, "loadings", "Loadings", caption),
                       &(shoal_heatmap){count, shown, loadings, names, numbers,
                                        .column_label = "component", .value_label = "loading",
                                        .is_diverging = true, .printed = loadings});
    shoal_end_figure(subject->page);
    return shoal_agree(arena->world);
}

static shoal_status draw_projection(const shoal_subject *subject, const shoal_points *points,
                                    const char *target) {
    const shoal_pca_model *pca = subject->model->learned;
    shoal_map_labels labels = {"projection", "Projection", .target = target,
                               .remark = "The shares are of the training rows' variance."};
    if (!subject->data && points->count < points->rows)
        labels.remark = "A large file's are from a few stretches of it; name the file after the "
                        "model for more points, from all of it.";
    for (int64_t axis = 0; axis < shoal_min(2, pca->rank); axis++)
        labels.axes[axis] = shoal_format(subject->arena, "component %" PRId64 " (%.3g%%)", axis + 1,
                                         100 * pca->share[axis]);
    shoal_draw_map(subject, points, labels);
    return shoal_agree(subject->arena->world);
}

shoal_status shoal_draw_components(const shoal_subject *subject) {
    shoal_points points;
    const char *stored_name = NULL;
    TRY(shoal_read_points(subject->arena, subject->path, "/projection", SHOAL_MOST_POINTS, &points,
                          &stored_name));
    TRY(draw_variance(subject, subject->model->learned));
    TRY(draw_projection(subject, &points, subject->model->schema.target.name));
    return draw_loadings(subject, subject->model->learned);
}

shoal_status shoal_draw_projected_data(const shoal_subject *subject) {
    shoal_points points;
    TRY(shoal_sample_projection(subject->arena, subject->model, subject->data, SHOAL_MOST_POINTS,
                                &points));
    return draw_projection(subject, &points, subject->data->target.name);
}
