#pragma once

#include "algorithms/clusters/clustering.h"

/* Weighted float64 rows, partitioned as a table's are. */
typedef struct shoal_sample {
    shoal_partition rows;
    shoal_rows values; /* this rank's if they are dense; all of them if they are sparse */
    const double *weights;
} shoal_sample;

/* Collective. Picks the clustering's centres among the sample's rows. */
SHOAL_CHECKED shoal_status shoal_choose_greedily(const shoal_clustering *clustering,
                                                 const shoal_sample *sample, shoal_random *random,
                                                 double *centres);
