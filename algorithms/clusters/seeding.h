/* Starting centres. Every function is collective and gives all ranks the same ones. */
#pragma once

#include "algorithms/clusters/clustering.h"

typedef enum shoal_seeding { SHOAL_PLUS_PLUS, SHOAL_RANDOM_ROWS, SHOAL_FIRST_ROWS } shoal_seeding;

SHOAL_CHECKED shoal_status shoal_seed_centres(const shoal_clustering *clustering,
                                              shoal_seeding seeding, shoal_random *random,
                                              double *centres);
