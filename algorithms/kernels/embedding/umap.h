/* UMAP's forces and steps. A lane is a row, so a row's result does not depend on those beside it.
 * Two rows at a squared distance s have the similarity q = 1 / (1 + a s^b). Arrays by moving row
 * have room for whole groups. */
#pragma once

#include "algorithms/kernels/dispatch.h"

enum { SHOAL_UMAP_GROUP = 16, SHOAL_UMAP_SAMPLES = 32, SHOAL_UMAP_MOST_COMPONENTS = 256 };

/* Added to s in a push, which is then bounded. */
#define SHOAL_UMAP_SOFTENING 0.01f

/* Groups of rows with their edges side by side: edge e of a group's row r is at
 * starts[group] + e * SHOAL_UMAP_GROUP + r. Edges of weight 0 and repeated rows fill the gaps. */
typedef struct shoal_umap_slabs {
    int64_t groups;
    int64_t *starts;
    int32_t *rows, *ends;
    float *weights;
} shoal_umap_slabs;

typedef struct shoal_umap_scene {
    int64_t rows, components;
    float a, b;
    const float *places;    /* of the rows that move */
    const float *others;    /* of the rows that edges and samples name */
    float *forces, *losses; /* a force is minus the gradient of that row's loss */
} shoal_umap_scene;

/* One step of Adam (Kingma and Ba, 2015). */
typedef struct shoal_umap_step {
    float rate, mean_memory, square_memory;
    float *places, *means, *squares;
} shoal_umap_step;

typedef struct shoal_umap_kernels {
    /* Sets each row's force to the sum over its edges of weight * (other - place). */
    void (*stretch)(const shoal_umap_scene *scene, const shoal_umap_slabs *slabs);

    /* Sets each row's loss to the sum over its edges of -weight * log q, and its force to match. */
    void (*pull)(const shoal_umap_scene *scene, const shoal_umap_slabs *slabs);

    /* For a group of rows from `first`, adds -share * degree * log(1 - q) for each sample. */
    void (*push)(const shoal_umap_scene *scene, int64_t first, const float *degrees, float share,
                 const int32_t samples[SHOAL_UMAP_SAMPLES]);

    void (*advance)(const shoal_umap_step *step, const float *forces, int64_t count);
} shoal_umap_kernels;

SHOAL_DECLARE_KERNELS(umap);
