/* The nearest rows of each row, which t-SNE and UMAP both start from. Every function is collective,
 * and gives the same lists on any number of ranks. */
#pragma once

#include "mpi/table.h"

typedef struct shoal_graph_task {
    shoal_rows points;     /* this rank's, dense or sparse */
    shoal_partition share; /* which they are; fewer than 2^31 in all */
    int64_t k;             /* from 1 to the number of points that can be a neighbour */
    bool is_cosine;        /* a square is then 2 (1 - cosine) */
    uint64_t seed;
} shoal_graph_task;

typedef struct shoal_graph {
    shoal_partition rows;
    int64_t k;
    int32_t *neighbors; /* local rows x k: global rows, the nearest first */
    float *squares;     /* their squared distances, in a unit that keeps them within float32 */
    double recall;      /* the share of true neighbours in a sample of the lists; 1 if exact */
} shoal_graph;

/* Among the points themselves. No list has its own row, and all have one unit. */
SHOAL_CHECKED shoal_status shoal_find_graph(shoal_arena *arena, const shoal_graph_task *task,
                                            shoal_graph *graph);

/* For other rows. A list and its unit depend on that query alone. A point that equals the query
 * comes first, and only such a point has a square of 0. */
SHOAL_CHECKED shoal_status shoal_join_graph(shoal_arena *arena, const shoal_graph_task *task,
                                            const shoal_table *queries, shoal_graph *graph);
