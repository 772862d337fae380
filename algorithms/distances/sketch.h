/* Short stand-ins for dense rows, which are never farther apart than the rows are.
 *
 * A row is centred, and projected on orthonormal directions that are close to the leading principal
 * components. The first few place it among boxes. Its code is of the projection where that keeps
 * most of what tells near rows apart, and otherwise of the whole row. Poor directions cost only
 * time. All calls are local. */
#pragma once

#include "algorithms/distances/codes.h"
#include "algorithms/kernels/distances/sift.h"
#include "algorithms/kernels/linear/products.h"

/* Sums over a wide row go a stretch of so many columns at a time, which bounds their rounding. */
enum { SHOAL_STRETCH = 512 };

typedef struct shoal_sketcher {
    const double *origin;
    int64_t directions;     /* 0 if it does not project */
    float *basis;           /* groups of directions, as kernels/linear/products.h takes them */
    bool codes_projection;  /* whose last place then has the length of what it leaves out */
    double least_remainder; /* shorter ones are raised to this, as their rounding is worst */
    int64_t coded_columns;
    double error; /* rounding moves a projection by at most this share of its row's length */

    shoal_tile tile;
    float *along;
    /* Of the rows that were sketched last. */
    float *projected; /* row x direction */
    float lengths[SHOAL_TILE_ROWS];
} shoal_sketcher;

/* The median of a few points, column by column. This and the next note a failure when memory runs
 * out. */
const double *shoal_typical_row(shoal_arena *arena, const shoal_rows *points);

shoal_sketcher shoal_new_sketcher(shoal_arena *arena, const shoal_rows *points, bool projects);

/* Sketches up to SHOAL_TILE_ROWS rows from `first`, into those places of `codes`. Gives how many.
 */
int64_t shoal_sketch(shoal_sketcher *sketcher, const shoal_rows *rows, int64_t first,
                     const shoal_codes *codes);

/* How far from a query's sketch that of a point at this squared distance can be. */
float shoal_sketch_radius(const shoal_sketcher *sketcher, float length, double square);
