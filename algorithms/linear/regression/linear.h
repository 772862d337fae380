/* The model of linear regression. */
#pragma once

#include "algorithms/linear/affine.h"

typedef struct shoal_linear_model {
    shoal_affine affine;
    int64_t columns;
    double *standard_errors; /* NaN, like the next, where there is none */
    double intercept_error;
} shoal_linear_model;
