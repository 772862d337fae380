/* A seeded sample of rows as points in a plane, the same on every rank and for any number of them.
 * The points are in shuffled order, so a picture paints no class over another. */
#pragma once

#include "algorithms/model.h"
#include "mpi/sort.h"

typedef struct shoal_points {
    int64_t count, rows; /* of how many rows they are a sample */
    int64_t axes;        /* 2, or 1 where every y is 0 */
    double *xs, *ys;
    double *targets;     /* NULL, or a number or a position among `labels`; NaN for a gap */
    shoal_labels labels; /* only those that the points have */

    /* While they are gathered: this rank's rows, rising, each with the position of its point. */
    int64_t own_count;
    shoal_pair *own;
} shoal_points;

/* Collective. Chooses up to `most` rows, for their ranks to fill in. */
SHOAL_CHECKED shoal_status shoal_choose_points(shoal_arena *arena, const shoal_partition *rows,
                                               int64_t most, bool has_targets,
                                               shoal_points *points);

/* Collective. Gives every rank all that was filled in. `labels` is what targets refer to. */
SHOAL_CHECKED shoal_status shoal_unite_points(shoal_arena *arena, const shoal_labels *labels,
                                              shoal_points *points);

/* Collective. Where the model of a t-SNE or UMAP has its training rows. */
SHOAL_CHECKED shoal_status shoal_sample_embedding(shoal_arena *arena, const shoal_model *model,
                                                  int64_t most, shoal_points *points);

/* Collective. Where it would put the rows of a raw table. */
SHOAL_CHECKED shoal_status shoal_sample_placed_rows(shoal_arena *arena, const shoal_model *model,
                                                    const shoal_table *table, int64_t most,
                                                    shoal_points *points);

/* Collective. Where a PCA puts the rows of a raw table. */
SHOAL_CHECKED shoal_status shoal_sample_projection(shoal_arena *arena, const shoal_model *model,
                                                   const shoal_table *table, int64_t most,
                                                   shoal_points *points);

/* Collective. The same for the table that a PCA has just learned from. So that this adds little to
 * the training, a large table's sample is from a few evenly spaced blocks. */
SHOAL_CHECKED shoal_status shoal_glimpse_projection(shoal_arena *arena, const shoal_model *model,
                                                    const shoal_table *table, shoal_points *points);
