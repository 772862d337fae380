#include "algorithms/embedding/umap/similarity.h"

#include <math.h>

enum { MOST_STEPS = 50, CURVE_POINTS = 300 };

static const float LEAST_WEIGHT = 1e-6f; /* keeps forces clear of the slow subnormals */

/* 1 / sigma. The logarithm of the total is convex in it, so Newton's method rises to the root. */
static float find_sharpness(const float *gaps, int64_t k, float greatest) {
    const float wanted = log2f((float)k + 1);
    float sharpness = 0;
    for (int step = 0; step < MOST_STEPS && sharpness < greatest; step++) {
        double total = 0, slope = 0;
        for (int64_t i = 0; i < k; i++) {
            const float weight = step ? expf(-sharpness * gaps[i]) : 1;
            total += (double)weight;
            slope += (double)(weight * gaps[i]);
        }
        const double excess = log(total / (double)wanted);
        if (excess < 1e-4 || slope == 0)
            break;
        sharpness = (float)fmin((double)sharpness + excess * total / slope, (double)greatest);
    }
    return sharpness;
}

static void weigh_row(const float *squares, int64_t k, bool is_cosine, float *weights) {
    double nearest = 0, total = 0;
    for (int64_t i = 0; i < k; i++) {
        weights[i] = is_cosine ? squares[i] : sqrtf(squares[i]);
        nearest = nearest > 0 ? nearest : (double)weights[i];
        total += (double)weights[i];
    }
    const double mean = total / (double)(k + 1);
    for (int64_t i = 0; i < k; i++)
        weights[i] =
            (double)weights[i] > nearest ? (float)(((double)weights[i] - nearest) / mean) : 0;
    const float sharpness = find_sharpness(weights, k, 1000);
    for (int64_t i = 0; i < k; i++)
        weights[i] = fmaxf(expf(-sharpness * weights[i]), LEAST_WEIGHT);
}

void shoal_fuzzy_weights(const shoal_graph *graph, bool is_cosine, float *weights) {
    for (int64_t at = 0; at < graph->rows.local * graph->k; at += graph->k)
        weigh_row(graph->squares + at, graph->k, is_cosine, weights + at);
}

/* Gauss-Newton in log a and b. */
void shoal_fit_similarity(double min_distance, double *a, double *b) {
    double log_a = 0;
    *b = 1;
    for (int step = 0; step < MOST_STEPS; step++) {
        double aa = 0, ab = 0, bb = 0, a_error = 0, b_error = 0;
        for (int point = 1; point < CURVE_POINTS; point++) {
            const double distance = 3.0 * point / (CURVE_POINTS - 1), log_s = 2 * log(distance);
            const double q = 1 / (1 + exp(log_a + *b * log_s));
            const double error = fmin(1, exp(min_distance - distance)) - q;
            const double by_a = q * (q - 1), by_b = by_a * log_s;
            aa += by_a * by_a;
            ab += by_a * by_b;
            bb += by_b * by_b;
            a_error += by_a * error;
            b_error += by_b * error;
        }
        log_a += (bb * a_error - ab * b_error) / (aa * bb - ab * ab);
        *b += (aa * b_error - ab * a_error) / (aa * bb - ab * ab);
    }
    *a = exp(log_a);
}
