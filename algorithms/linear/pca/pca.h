/* Principal component analysis: the orthonormal directions along which the rows vary most. */
#pragma once

#include "algorithms/algorithm.h"

typedef struct shoal_pca_model {
    int64_t rank, columns;
    double *components; /* rank x columns */
    double *variance, *share;
    double *scale; /* of each coordinate of the embedding */
    double *mean;
} shoal_pca_model;

extern const shoal_algorithm shoal_pca;

/* Collective. Up to `count` components of a profiled table, for another algorithm to start from.
 * They have the same bits on any number of ranks, and come with no warnings. */
SHOAL_CHECKED shoal_status shoal_pca_leading(shoal_arena *arena, const shoal_table *table,
                                             int64_t count, uint64_t seed, shoal_pca_model *model);

/* Collective. The algorithm's `predict` and `score`. */
SHOAL_CHECKED shoal_status shoal_pca_project(shoal_arena *arena, const void *learned,
                                             const shoal_table *table,
                                             shoal_prediction *prediction);
SHOAL_CHECKED shoal_status shoal_pca_score(const void *learned, const shoal_table *table,
                                           const shoal_prediction *prediction,
                                           shoal_record *scores);

/* Local. Adds the scores of rows whose squared distances from the mean come to `total`, and along
 * the components to `explained`. */
void shoal_pca_record(shoal_record *scores, double explained, double total, double weight);
