/* How alike UMAP takes two rows to be, in the table and in the embedding. All calls are local. */
#pragma once

#include "algorithms/embedding/graph/graph.h"

/* Local rows x k weights, exp(-(distance - nearest) / sigma). `nearest` is the row's least distance
 * above 0, and sigma makes its weights add up to log2(k + 1), but is at least a thousandth of its
 * mean distance. `weights` may be `graph->squares`. */
void shoal_fuzzy_weights(const shoal_graph *graph, bool is_cosine, float *weights);

/* The least-squares fit of 1 / (1 + a d^2b), for d from 0 to 3, to a curve that is 1 up to
 * `min_distance` and falls as exp(min_distance - d) from there. */
void shoal_fit_similarity(double min_distance, double *a, double *b);
