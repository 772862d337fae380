/* What k-means has learned. Clusters are numbered from 0, as in predictions. */
#include "algorithms/clusters/kmeans.h"
#include "io/report/figures/learned.h"

#include <math.h>

enum { MOST_CLUSTERS = 24, MOST_COLUMNS = 24 };
enum { CELL_WIDTH = 32, MARGINS = 200 }; /* pixels */

typedef struct shown_clusters {
    int64_t count, clusters[MOST_CLUSTERS];
    double sizes[MOST_CLUSTERS];
    const char *names[MOST_CLUSTERS];
    const char *note; /* of any that are left out */
} shown_clusters;

static shoal_status choose_clusters(shoal_arena *arena, const shoal_kmeans_model *model,
                                    shown_clusters *shown) {
    double *sizes = SHOAL_NEW(arena, double, model->clusters);
    TRY(shoal_agree(arena->world));
    for (int64_t cluster = 0; cluster < model->clusters; cluster++)
        sizes[cluster] = (double)model->sizes[cluster];
    shown->count = shoal_find_strongest(sizes, model->clusters, MOST_CLUSTERS, shown->clusters);
    for (int64_t at = 0; at < shown->count; at++) {
        shown->sizes[at] = sizes[shown->clusters[at]];
        shown->names[at] = shoal_format(arena, "%" PRId64, shown->clusters[at]);
    }
    shown->note =
        shown->count < model->clusters
            ? shoal_format(arena, " These are the largest %" PRId64 " of %" PRId64 " clusters.",
                           shown->count, model->clusters)
            : "";
    return SHOAL_OK;
}

static void draw_sizes(const shoal_subject *subject, const shown_clusters *shown) {
    const char *names[MOST_CLUSTERS];
    for (int64_t at = 0; at < shown->count; at++)
        names[at] = shoal_format(subject->arena, "cluster %s", shown->names[at]);
    const char *caption =
        shoal_format(subject->arena, "Clusters are numbered as in predictions.%s", shown->note);
    shoal_draw_bars(shoal_begin_figure(subject->page, "cluster-sizes", "Cluster sizes", caption),
                    &(shoal_bars){"training rows", shown->count, names, .values = shown->sizes});
    shoal_end_figure(subject->page);
}

static double standard_score(const shoal_kmeans_model *model, int64_t cluster, int64_t column) {
    const double offset = model->centroids[cluster * model->columns + column] - model->mean[column];
    return model->deviation[column] > 0 ? offset / model->deviation[column] : 0;
}

/* A tiny cluster can lie very far out, so this many deviations are the most that count in
 * colouring and in choosing columns. */
static const double FULL_COLOUR = 3;

static shoal_status draw_profiles(const shoal_subject *subject, const shoal_kmeans_model *model,
                                  const shown_clusters *shown) {
    shoal_arena *arena = subject->arena;
    const shoal_table shape = shoal_encoded_shape(arena, &subject->model->schema);
    double *explained = SHOAL_NEW(arena, double, model->columns);
    TRY(shoal_agree(arena->world));
    for (int64_t at = 0; at < shown->count; at++)
        for (int64_t column = 0; column < model->columns; column++)
            explained[column] +=
                shown->sizes[at] *
                pow(fmin(fabs(standard_score(model, shown->clusters[at], column)), FULL_COLOUR), 2);
    int64_t columns[MOST_COLUMNS];
    const int64_t count = shoal_find_strongest(explained, model->columns, MOST_COLUMNS, columns);
    const char *names[MOST_COLUMNS];
    double scores[MOST_COLUMNS * MOST_CLUSTERS];
    for (int64_t row = 0; row < count; row++) {
        names[row] = shoal_column_title(arena, &shape, columns[row]);
        for (int64_t at = 0; at < shown->count; at++)
            scores[row * shown->count + at] =
                round(10 * standard_score(model, shown->clusters[at], columns[row])) / 10 + 0.0;
    }
    const char *caption =
        shoal_format(arena,
                     "How far each centre lies from the mean of all rows, in the column's standard "
                     "deviations. The columns that part the clusters most come first%s.%s",
                     count < model->columns
                         ? shoal_format(arena, ": %" PRId64 " of %" PRId64, count, model->columns)
                         : "",
                     shown->note);
    shoal_svg *svg =
        shoal_begin_figure(subject->page, "cluster-profiles", "Cluster profiles", caption);
    svg->width = fmax(svg->width, (double)(MARGINS + CELL_WIDTH * shown->count));
    shoal_draw_heatmap(svg, &(shoal_heatmap){count, shown->count, scores, names, shown->names,
                                             .column_label = "cluster",
                                             .value_label = "deviations from the mean",
                                             .least = -FULL_COLOUR, .greatest = FULL_COLOUR,
                                             .is_diverging = true, .printed = scores});
    shoal_end_figure(subject->page);
    return shoal_agree(arena->world);
}

shoal_status shoal_draw_clusters(const shoal_subject *subject) {
    shown_clusters shown;
    TRY(choose_clusters(subject->arena, subject->model->learned, &shown));
    draw_sizes(subject, &shown);
    return draw_profiles(subject, subject->model->learned, &shown);
}
