/* Rows that move under UMAP's forces, for training and for placing new rows alike. Calls are local
 * unless they say otherwise.
 *
 * A row's loss is the sum over its edges of -weight * log q, plus 5 times its total weight times
 * the mean over all rows of -log(1 - q). That is what UMAP's five negative samples for each edge
 * minimise. The first part is exact here, and the second is estimated from samples. */
#pragma once

#include "algorithms/embedding/edges.h"
#include "algorithms/kernels/embedding/umap.h"
#include "mpi/random.h"

enum { SHOAL_FOR_UMAP_JITTER = SHOAL_FOR_ALGORITHM + (1 << 12), SHOAL_FOR_UMAP_SAMPLES };

/* All that changes between iterations. The arrays are local rows x components. */
typedef struct shoal_umap_state {
    int64_t done;
    float *places;
    float *means, *squares; /* Adam's running averages of the forces */
} shoal_umap_state;

typedef struct shoal_umap_layout {
    /* Set by the caller, as are the scene's components, a, b and others. */
    int64_t other_count, iterations;
    uint64_t seed;
    float first_rate;
    bool shares_samples; /* among all rows, so that a row's number plays no part */

    shoal_partition rows;
    shoal_umap_scene scene;
    shoal_umap_slabs slabs;
    float *degrees; /* each row's total weight */
    shoal_umap_state state;
} shoal_umap_layout;

/* Copies the edges, and puts every row at 0. Notes a lack of memory. */
void shoal_prepare_layout(shoal_arena *arena, const shoal_edges *edges, shoal_umap_layout *layout);

/* Fills the scene's forces and losses. */
void shoal_find_forces(const shoal_umap_layout *layout);

/* One iteration: finds the forces, then moves every row. */
void shoal_advance_layout(shoal_umap_layout *layout);

/* Collective. Copies all ranks' places to `window`, which is shared and is the scene's `others`. */
void shoal_publish_layout(shoal_world *world, const shoal_umap_layout *layout, float *window);
