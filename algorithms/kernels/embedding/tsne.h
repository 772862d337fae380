/* t-SNE's sums over pairs of rows. A place is two floats, x then y, and q = 1 / (1 + distance^2).
 * No row's result depends on the others in its call. */
#pragma once

#include "algorithms/kernels/dispatch.h"

#include <stdint.h>

enum { SHOAL_TSNE_LANES = 16 }; /* the most floats in a vector */

/* A force on one row, and that row's term of a total. */
typedef struct shoal_tsne_force {
    float x, y, term;
} shoal_tsne_force;

typedef struct shoal_tsne_springs {
    const int64_t *starts; /* of the edges of each place in a call */
    const int32_t *ends;   /* positions among the places */
    const float *weights;
} shoal_tsne_springs;

typedef struct shoal_tsne_kernels {
    /* Replaces each row of k ascending squared distances by Gaussian weights that add up to 1 and
     * have that perplexity, or the closest that ties allow. `work` is k x SHOAL_TSNE_LANES. */
    void (*calibrate)(float *squares, int64_t rows, int64_t k, float perplexity, float *work);

    /* For `count` places from `first`, sums over their edges weight x q x (own place - other
     * place), and as the term, -weight x log q. */
    void (*attract)(const shoal_tsne_springs *springs, const float *places, int64_t first,
                    int64_t count, shoal_tsne_force *forces);

    /* For `count` places from `first`, sums over all others q^2 x (own place - other place), and as
     * the term, q. `places` has room for SHOAL_TSNE_LANES beyond its `total`. */
    void (*repel)(const float *places, int64_t total, int64_t first, int64_t count,
                  shoal_tsne_force *forces);
} shoal_tsne_kernels;

SHOAL_DECLARE_KERNELS(tsne);
