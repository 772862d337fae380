/* What t-SNE and UMAP have in common: the model, its start, and the first half of `predict`. Every
 * function is collective. */
#pragma once

#include "algorithms/algorithm.h"
#include "algorithms/embedding/graph/graph.h"
#include "algorithms/neighbors/knn.h"

/* A model of the form SHOAL_PLACES starts with this. */
typedef struct shoal_embedding_model {
    shoal_stored_points points;
    int64_t neighbors, metric, components;
    shoal_partition rows, target_rows;
    float *embedding;
    const double *target;
    int64_t label_count;
    shoal_labels target_labels;
} shoal_embedding_model;

#define SHOAL_EMBEDDING_FIELDS                                                                     \
    {SHOAL_SHARDED_MATRIX(shoal_embedding_model, embedding, rows, components),                     \
     .help = "where each training row lies"},                                                      \
        {SHOAL_SHARDED_VECTOR(shoal_embedding_model, target, target_rows),                         \
         .may_be_infinite = true,                                                                  \
         .help = "for colouring: each row's number, or its position among target_labels"},         \
        {SHOAL_LABELS(shoal_embedding_model, target_labels, label_count),                          \
         .help = "the target's classes, if it has any"},                                           \
        {SHOAL_SCALAR(shoal_embedding_model, neighbors),                                           \
         .help = "how many training rows place a new one"},                                        \
        {SHOAL_SCALAR(shoal_embedding_model, metric),                                              \
         .help = "0 for Euclidean distance, 1 for cosine"},                                        \
        SHOAL_STORED_POINTS_FIELDS

/* With the model's `neighbors`, `metric` and `components` set: refuses fewer than two rows, lowers
 * `neighbors` to the other rows if there are fewer, keeps the rows and any target, allocates the
 * embedding, and finds the graph, which `scratch` owns. */
SHOAL_CHECKED shoal_status shoal_begin_embedding(shoal_fitting *fitting, shoal_arena *scratch,
                                                 shoal_embedding_model *model, shoal_graph *graph);

/* Fills the embedding with the rows' principal coordinates, scaled so that the first has a standard
 * deviation of 1. A component that the table lacks is 0. */
SHOAL_CHECKED shoal_status shoal_start_from_principal(shoal_fitting *fitting,
                                                      shoal_embedding_model *model);

/* The algorithms' `check`, or its first part. */
SHOAL_CHECKED shoal_status shoal_check_embedding(shoal_arena *arena, const shoal_table *shape,
                                                 void *learned);

/* Local. Moves new rows to their places, given their neighbours among the training rows and the
 * whole embedding. A row's place depends on its list alone. `places` is local rows x components. */
typedef void shoal_placer(shoal_arena *scratch, const void *learned, const float *embedding,
                          const shoal_graph *graph, double *places);

/* The algorithms' `predict`. A row that equals a training row gets that row's place. */
SHOAL_CHECKED shoal_status shoal_place_rows(shoal_arena *arena, const void *learned,
                                            const shoal_table *table, shoal_placer *place,
                                            shoal_prediction *prediction);
