#pragma once

#include "algorithms/clusters/clustering.h"

/* Local; notes a failure when memory runs out. Chooses the centres among the weighted rows of a
 * dense float64 sample, by greedy k-means++. */
void shoal_choose_greedily(const shoal_clustering *clustering, const shoal_rows *sample,
                           const double *weights, shoal_random *random, double *centres);
