/* The nearest of a few points for each dense row, by float32 scores |p|^2 - 2 x.p about an origin.
 * Each lane has a row of its own, so short rows waste nothing and lanes are never combined.
 *
 * A score is within (columns + 5) 2^-24 (|x| + |p|)^2 of the true one. A point that is as near as
 * the one at distance d has |p| <= |x| + d, so the bound needs only the row and its least score. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/table.h"

enum { SHOAL_SWEEP_POINTS = 8, SHOAL_SWEEP_ROWS = 32 }; /* the most that are taken at once */

/* The greatest squared length of a row or a point whose scores cannot overflow. */
#define SHOAL_LONGEST_SWEPT 0x1p110F

typedef struct shoal_swept_points {
    int64_t count;
    double *origin;         /* padded to a multiple of 4 columns */
    float *shift;           /* the same, which for float32 rows it must equal exactly */
    float *factors;         /* -2 p, as batch x column x SHOAL_SWEEP_POINTS */
    float *squared_lengths; /* padded to whole batches */
    int32_t *numbers;       /* 0, 1, ..., as many: a load repeats one more cheaply */
    float longest_row;      /* squared; negative if a point is too long */
} shoal_swept_points;

/* How many rows are laid by column at a time. */
static inline int64_t shoal_sweep_strip(int64_t columns) {
    return shoal_pieces(32, columns) * SHOAL_SWEEP_ROWS;
}

/* The first two have room for SHOAL_SWEEP_ROWS more rows; the others, for a strip of padded rows.
 */
typedef struct shoal_sweep_result {
    int32_t *nearest; /* by row; -1 for a close call */
    uint16_t *rows;
    double *last_rows; /* scratch, as is the next */
    float *by_column;
} shoal_sweep_result;

typedef struct shoal_sweep_kernels {
    /* Lists the close calls and the rows whose point differs from `before`, and counts them.
     * `before` is NULL, or padded as `nearest` is. */
    int64_t (*scan)(const shoal_rows *rows, const shoal_swept_points *points, const uint8_t *before,
                    const shoal_sweep_result *result);
} shoal_sweep_kernels;

SHOAL_DECLARE_KERNELS(sweep);
