/* The bookkeeping of triangle-inequality bounds for one chunk of rows. Points are in groups; a row
 * has an upper bound on the distance to its own point, and for each group a lower bound on the
 * distances to the points other than its own. */
#pragma once

#include "algorithms/kernels/distances/tiles.h"

typedef struct shoal_bounds {
    int64_t rows, room; /* room is a multiple of SHOAL_PANEL */
    int64_t groups;
    int32_t group_size;
    int32_t *point;
    float *upper;
    float *lower;     /* see shoal_lower_bound */
    float *own_lower; /* to the row's own point; it lasts for one search only */
} shoal_bounds;

/* The gap between groups keeps a row's bounds out of one another's cache sets. */
static inline int64_t shoal_group_stride(int64_t room) {
    return room + SHOAL_PANEL;
}

static inline float *shoal_lower_bound(const shoal_bounds *bounds, int64_t group, int64_t row) {
    return bounds->lower + group * shoal_group_stride(bounds->room) + row;
}

typedef struct shoal_bounds_kernels {
    /* Allows for points that have moved by at most `drift`, and `group_drift` in each group.
     * Lists the rows that are then doubtful in any group. */
    void (*loosen)(const shoal_bounds *bounds, const float *drift, const float *group_drift,
                   shoal_row_list *list);

    /* Lists the rows to which `count` groups from `first` may offer a point as near as their own.
     * The list needs room for SHOAL_PANEL more rows. */
    void (*list_doubtful)(const shoal_bounds *bounds, int64_t first, int64_t count,
                          shoal_row_list *list);

    /* Takes in what was found for the listed rows in one group. */
    void (*absorb)(const shoal_bounds *bounds, int64_t group, const shoal_row_list *list,
                   const shoal_brackets *found);

    /* Lists the rows whose point differs from before[row]. */
    void (*list_changed)(const shoal_bounds *bounds, const int32_t *before, shoal_row_list *list);
} shoal_bounds_kernels;

SHOAL_DECLARE_KERNELS(bounds);
