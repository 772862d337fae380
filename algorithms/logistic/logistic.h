/* Logistic regression's model. */
#pragma once

#include "algorithms/linear/affine.h"

typedef struct shoal_logistic_model {
    shoal_affine affine; /* one output for two classes: the later one's log odds */
    double *odds_ratios; /* outputs x columns */
} shoal_logistic_model;

extern const shoal_algorithm shoal_logistic;
