/* Where the training rows start. Smoothing their principal coordinates over the graph leaves its
 * slowest modes, which are the spectral layout. Each piece of a disconnected graph is drawn to its
 * own mean, so the pieces keep their bearings. */
#pragma once

#include "algorithms/embedding/umap/layout.h"

/* Collective. Fills the state's places. `window` is as for shoal_publish_layout. */
SHOAL_CHECKED shoal_status shoal_start_layout(shoal_world *world, const shoal_umap_layout *layout,
                                              float *window, const float *principal);
