#pragma once

#include "algorithms/algorithm.h"

typedef struct shoal_kmeans_model {
    int64_t clusters, columns;
    shoal_partition rows;
    double *centroids;
    double *mean, *deviation; /* by column */
    int64_t *sizes;
    int32_t *assignment;
    double inertia;
} shoal_kmeans_model;

extern const shoal_algorithm shoal_kmeans;
