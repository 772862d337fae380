/* The row updates that find where ALS starts. */
#pragma once

#include "algorithms/kernels/ratings/als.h"

typedef struct shoal_als_start_kernels {
    shoal_als_update *fit_bias; /* the best bias with no factors */
    shoal_als_update *project;  /* that, then least squares with zero in every unobserved cell */
} shoal_als_start_kernels;

SHOAL_DECLARE_KERNELS(als_start);
