/* Updates of one row's factors x while the other side's factors v stay fixed. A row is a user and
 * its columns are items, or the reverse. */
#pragma once

#include "algorithms/kernels/dispatch.h"

#include <stdint.h>

/* Kernels read, and ignore, up to this many cells past a row's last. */
enum { SHOAL_CELL_SLACK = 128 };

typedef struct shoal_cell {
    uint32_t column;
    float value;
} shoal_cell;

/* What all the rows of one side have in common. Vectors have `stride` values, padded with zeros. */
typedef struct shoal_als_problem {
    int64_t stride;       /* a multiple of the kernels' `lanes` */
    const float *factors; /* columns x stride */
    const float *biases;  /* by column; NULL in a model without them */
    const float *gram;    /* the sum of v v', which is diagonal; largest first */
    const float *spread;  /* the mean square of each factor over the observed cells */
    float l2, alpha;
    bool is_implicit;
    int most_steps;
    float small_gain; /* a step that gains less than this share of a row's objective is its last */
    float *work;      /* for 4 x (longest row + SHOAL_CELL_SLACK + stride) values */
} shoal_als_problem;

typedef struct shoal_als_row {
    const shoal_cell *cells;
    int64_t count; /* at least one */
    float *factors;
    float *bias; /* stays as it is in a model without biases */
} shoal_als_row;

/* Returns the row's squared error, or 0 if it does not measure that. */
typedef float shoal_als_update(const shoal_als_problem *problem, const shoal_als_row *row);

typedef struct shoal_als_kernels {
    int64_t lanes;
    shoal_als_update *fit_bias; /* the best bias with no factors */
    shoal_als_update *project;  /* that, then least squares with zero in every unobserved cell */
    shoal_als_update *descend;  /* lowers the objective, and measures the error */
} shoal_als_kernels;

SHOAL_DECLARE_KERNELS(als);
