/* The losses of gradient boosting and their derivatives, for a block of rows. */
#pragma once

#include "algorithms/kernels/dispatch.h"

enum { SHOAL_LOSS_PADDING = 16 }; /* arrays are this many rows at a time; extra ones weigh 0 */

typedef enum shoal_loss { SHOAL_SQUARED_LOSS, SHOAL_LOGISTIC_LOSS, SHOAL_SOFTMAX_LOSS } shoal_loss;

typedef struct shoal_scored_block {
    shoal_loss loss;
    int64_t count, outputs;
    int64_t stride; /* between outputs' scores */
    float *scores;  /* log odds, or for squared loss the prediction less the target */
    float *shifts;  /* for softmax: ln of the sum of each row's exponentials */
    const int32_t *labels;
    const float *weights;
} shoal_scored_block;

/* The first and second derivatives of each row's weighted loss. */
typedef struct shoal_slopes {
    int64_t count;
    float *gradients, *hessians;
} shoal_slopes;

enum { SHOAL_GRADIENT_SUM, SHOAL_HESSIAN_SUM, SHOAL_GREATEST_GRADIENT, SHOAL_GREATEST_HESSIAN };

typedef struct shoal_losses_kernels {
    /* Writes the weighted sums of the loss, and of right classes or absolute errors. It also sets
     * the shifts, which `differentiate` then uses until an output's score changes. */
    void (*measure)(const shoal_scored_block *block, double sums[2]);
    void (*differentiate)(const shoal_scored_block *block, int32_t output, shoal_slopes slopes);
    void (*size_up)(shoal_slopes slopes, double magnitudes[4]);

    /* Rounds scale x value up or down at random, so that sums have no bias. Value i has draw
     * `first_draw` + i of one fixed sequence, as has row i below. */
    void (*quantise)(const float *values, int64_t count, float scale, uint32_t first_draw,
                     int32_t *levels);
    /* Takes each row with that chance, unless it weighs 0. */
    void (*sample)(const float *weights, int64_t count, double chance, uint32_t first_draw,
                   uint8_t *is_taken);
} shoal_losses_kernels;

SHOAL_DECLARE_KERNELS(losses);
