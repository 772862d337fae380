/* A weighted graph made undirected. Each rank has every edge of its own rows. */
#pragma once

#include "algorithms/embedding/graph/graph.h"

typedef enum shoal_edge_merge {
    SHOAL_EDGE_SUM,   /* a + b */
    SHOAL_EDGE_UNION, /* a + b - ab */
} shoal_edge_merge;

typedef struct shoal_edges {
    shoal_partition rows;
    int64_t *starts; /* local row r has the edges from starts[r] up to starts[r + 1] */
    int32_t *ends;   /* global rows, in an order that the number of ranks does not change */
    float *weights;  /* above 0, and the same bits from either end */
} shoal_edges;

/* Collective. `weights` is local rows x k, and may be `graph->squares`, overwritten. */
SHOAL_CHECKED shoal_status shoal_merge_edges(shoal_arena *arena, const shoal_graph *graph,
                                             const float *weights, shoal_edge_merge merge,
                                             shoal_edges *edges);
