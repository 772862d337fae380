#pragma once

#include "algorithms/algorithm.h"
#include "algorithms/neighbors/stored.h"

typedef enum shoal_vote { SHOAL_UNIFORM_VOTE, SHOAL_DISTANCE_VOTE } shoal_vote;
typedef enum shoal_metric { SHOAL_EUCLIDEAN, SHOAL_COSINE } shoal_metric;

typedef struct shoal_knn_model {
    shoal_stored_points points;
    int64_t neighbors, vote, metric;
    shoal_partition rows, weighted_rows, numbered_rows; /* the last two may be empty */
    const double *targets, *weights;
    const int64_t *row_numbers;
    int64_t class_count; /* not a field; 0 for numbers */
} shoal_knn_model;

/* How a model's neighbours are heard, and where the result goes. */
typedef struct shoal_poll {
    int64_t neighbors, vote; /* at most the model's neighbours */
    shoal_prediction prediction;
} shoal_poll;

/* Collective. One search serves all the polls. */
SHOAL_CHECKED shoal_status shoal_hold_polls(shoal_arena *arena, const shoal_knn_model *model,
                                            const shoal_table *table, shoal_poll *polls,
                                            int64_t count);

/* Collective. The algorithm's `predict`. */
SHOAL_CHECKED shoal_status shoal_vote_by_neighbors(shoal_arena *arena, const void *learned,
                                                   const shoal_table *table,
                                                   shoal_prediction *prediction);
