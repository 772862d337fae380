/* Estimates of Z' diag(curvatures) Z, where Z is the standardised rows and a column of ones, from
 * samples that do not depend on the partition. Every function is collective. */
#pragma once

#include "algorithms/logistic/design.h"

typedef struct shoal_sampler {
    shoal_world *world;
    const shoal_design *design;
    uint64_t seed;
    int64_t size;   /* the most rows that a sample is expected to have */
    float *lengths; /* by row: its squared length in Z */
} shoal_sampler;

SHOAL_CHECKED shoal_status shoal_sampler_new(shoal_arena *arena, const shoal_design *design,
                                             uint64_t seed, shoal_sampler *sampler);

/* `curvatures` is count x local rows. Rank r < count gets estimate r, as products.h lays it out. */
SHOAL_CHECKED shoal_status shoal_sample_grams(const shoal_sampler *sampler, const float *curvatures,
                                              int count, float *gram);
