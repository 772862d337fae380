/* Pictures of what trees, clusters, projections and recommenders have learned. */
#pragma once

#include "algorithms/pictures/points.h"
#include "io/report/figures/figures.h"

shoal_figures shoal_draw_trees, shoal_draw_clusters, shoal_draw_components, shoal_draw_embedding,
    shoal_draw_item_similarity;

/* Of the data that follows a model. */
shoal_figures shoal_draw_projected_data, shoal_draw_embedded_data;

/* Of the subject's `data`, which is ratings. */
shoal_figures shoal_draw_ratings;

/* Of the predictions at the subject's `path`; nothing unless they have /embedding. */
shoal_figures shoal_draw_predicted_places;

typedef struct shoal_map_labels {
    const char *id, *title;
    const char *axes[2];
    const char *target; /* may be NULL */
    const char *remark; /* ends the caption */
} shoal_map_labels;

/* Local. A scatter with equal axes, coloured by the points' targets. */
void shoal_draw_map(const shoal_subject *subject, const shoal_points *points,
                    shoal_map_labels labels);
