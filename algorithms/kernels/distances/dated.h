/* Lower bounds from each row of a chunk to every point, each with the date when it was true. A
 * point's travel since that date is allowed for when the bound is read, so bounds are not rewritten
 * as the points move. */
#pragma once

#include "algorithms/kernels/distances/tiles.h"

#include <string.h>

enum { SHOAL_DATES = 16 };

typedef struct shoal_dated_bounds {
    int64_t rows, points;
    float *lower;        /* see shoal_dated_bound */
    const float *travel; /* point x SHOAL_DATES: at least how far it is from where it was then */
} shoal_dated_bounds;

/* A panel of rows has its bounds together, point by point. */
static inline float *shoal_dated_bound(const shoal_dated_bounds *bounds, int64_t row,
                                       int64_t point) {
    const int64_t within = row & (SHOAL_PANEL - 1);
    return bounds->lower + (row - within) * bounds->points + point * SHOAL_PANEL + within;
}

/* Lowers a bound a little to put the date in its last bits. A tiny one has no bits to spare. */
#define SHOAL_LEAST_DATED 0x1p-100F
#define SHOAL_WITHOUT_DATE(bits) (((bits)-2 * SHOAL_DATES) & -SHOAL_DATES)
static inline float shoal_dated(float lower, int32_t date) {
    int32_t bits = 0;
    lower = lower > SHOAL_LEAST_DATED ? lower : -1;
    memcpy(&bits, &lower, sizeof bits);
    bits = SHOAL_WITHOUT_DATE(bits) | date;
    memcpy(&lower, &bits, sizeof bits);
    return lower;
}

typedef struct shoal_dated_kernels {
    /* Lists the rows to which some point may be within reach[row], and gives their count. There is
     * room for SHOAL_PANEL more. */
    int64_t (*list_rows)(const shoal_dated_bounds *bounds, const float *reach, uint16_t *rows);

    /* Lists those rows once for each such point. There is room for all pairs and one more. */
    int64_t (*list_pairs)(const shoal_dated_bounds *bounds, const float *reach, uint16_t *rows,
                          int32_t *points);

    /* Makes every bound true of the points as they are, with date 0. */
    void (*renew)(const shoal_dated_bounds *bounds);
} shoal_dated_kernels;

SHOAL_DECLARE_KERNELS(dated);
