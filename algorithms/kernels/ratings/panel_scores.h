/* Scores of a few users for a panel of items. A panel has a row of `width` biases, and then such a
 * row for each factor. A score is summed in that order, whichever users are scored beside it. */
#pragma once

#include "algorithms/kernels/dispatch.h"

#include <stdint.h>

enum { SHOAL_PANEL_USERS = 6, SHOAL_WIDEST_PANEL = 64 };

typedef struct shoal_panel_tile {
    const float *factors[SHOAL_PANEL_USERS];
    float floors[SHOAL_PANEL_USERS];
    uint64_t reached[SHOAL_PANEL_USERS]; /* a bit for each score that is at least the floor */
    float scores[SHOAL_PANEL_USERS][SHOAL_WIDEST_PANEL]; /* set where any bit is */
} shoal_panel_tile;

typedef struct shoal_panel_scores_kernels {
    int64_t width;
    void (*score)(const float *panel, int64_t rank, shoal_panel_tile *tile);
} shoal_panel_scores_kernels;

SHOAL_DECLARE_KERNELS(panel_scores);
