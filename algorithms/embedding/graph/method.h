/* A search that trades neighbours missed for time. A list depends only on the points, the seed, the
 * effort and its own query. */
#pragma once

#include "algorithms/distances/neighbors.h"
#include "algorithms/embedding/graph/graph.h"

/* Takes each query's list of the task's k, the nearest first, in any order of queries. */
typedef struct shoal_list_taker {
    void (*take)(void *context, int64_t query, const shoal_neighbor *list);
    void *context;
} shoal_list_taker;

typedef struct shoal_graph_method {
    /* Collective. */
    shoal_status (*create)(shoal_arena *arena, const shoal_graph_task *task, void **index);

    /* Local; may note a failure. NULL queries are this rank's points. An effort of 1 suits most
     * data. */
    void (*search)(void *index, const shoal_rows *queries, double effort, shoal_list_taker taker);

    double most_effort; /* beyond which more does not help */
} shoal_graph_method;

extern const shoal_graph_method shoal_coarse_cells_method, shoal_fine_cells_method; /* dense */
extern const shoal_graph_method shoal_impacts_method;                               /* sparse */

/* Purposes of random numbers. */
enum { SHOAL_FOR_RECALL = 1 << 24, SHOAL_FOR_CELLS, SHOAL_FOR_EQUALS };
