/* A recommender trained by alternating least squares. */
#pragma once

#include "algorithms/algorithm.h"

typedef enum shoal_als_start { SHOAL_SVD_START, SHOAL_RANDOM_START } shoal_als_start;
typedef enum shoal_als_biases { SHOAL_WITH_BIASES, SHOAL_WITHOUT_BIASES } shoal_als_biases;

typedef struct shoal_als_settings {
    int64_t rank;
    double l2; /* negative for auto */
    int64_t iterations;
    shoal_als_start init;
    shoal_als_biases biases;
    bool implicit;
    double alpha; /* negative for auto */
} shoal_als_settings;

/* A prediction is mean + user bias + item bias + the dot product of their factors. */
typedef struct shoal_als_model {
    int64_t user_count, item_count, rank;
    shoal_labels users, items;
    float *user_factors, *item_factors;
    int64_t stride; /* between rows of factors: `rank`, except during training */
    float *user_biases, *item_biases;
    double mean;

    /* The objective, which is needed to place a new user. */
    int32_t implicit, has_biases;
    double l2, alpha;

    /* The items that each user rated, rising, user after user. */
    int32_t *seen_counts;
    shoal_partition seen;
    int32_t *seen_items;
} shoal_als_model;

extern const shoal_algorithm shoal_als;

/* Collective. The descriptor's `fit`. */
SHOAL_CHECKED shoal_status shoal_fit_als(shoal_fitting *fitting, void *learned);
