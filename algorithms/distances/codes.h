/* Makes the 16-bit codes that the distance tiles read (see kernels/distances/tiles.h). All calls
 * are local, and those that allocate note a failure when memory runs out. */
#pragma once

#include "algorithms/kernels/distances/tiles.h"
#include "mpi/table.h"

#include <float.h>
#include <math.h>

/* Codes are comparable if one coder made them. They are most precise near its origin. */
typedef struct shoal_coder {
    int64_t columns;
    double *origin;
    float *centred; /* scratch */
} shoal_coder;

/* The median of some of the `count` typical rows, column by column, which outliers do not pull. */
double *shoal_median_row(shoal_arena *arena, const double *typical, int64_t count, int64_t columns);

/* Its origin is that median. */
shoal_coder shoal_new_coder(shoal_arena *arena, const double *typical, int64_t count,
                            int64_t columns);

shoal_codes shoal_new_codes(shoal_arena *arena, int64_t rows, int64_t columns);
shoal_panels shoal_new_panels(shoal_arena *arena, int64_t points, int64_t columns);

static inline shoal_codes shoal_codes_from(shoal_codes codes, int64_t first) {
    codes.bytes += first * codes.stride;
    return codes;
}

/* May overwrite the start of the codes that follow, so encode in order. */
void shoal_encode_rows(const shoal_coder *coder, const shoal_rows *rows, const shoal_codes *codes);

/* Point i of the panels is row order[i] of `points`, or row i if `order` is NULL. */
void shoal_encode_points(const shoal_coder *coder, const double *points, const int32_t *order,
                         int64_t count, shoal_panels *panels);

/* Renews one of them. */
void shoal_encode_point(const shoal_coder *coder, const double *point, int64_t place,
                        shoal_panels *panels);

/* Sets a code beside the others of its panel, leaving `panels->codes` alone. */
void shoal_place_code(const shoal_code *code, int64_t place, shoal_panels *panels);

static inline shoal_rows shoal_rows_of_doubles(const double *values, int64_t count,
                                               int64_t columns) {
    return (shoal_rows){
        .count = count, .columns = columns, .type = SHOAL_FLOAT64, .values = values};
}

/* Float32 bounds on a distance, from its float64 square. */
static inline float shoal_root_above(double square) {
    return square > 0 ? (float)(sqrt(square) * (1 + 0x1p-22)) + FLT_MIN : 0;
}

static inline float shoal_root_below(double square) {
    const double root = sqrt(square) * (1 - 0x1p-22) - (double)FLT_MIN;
    return root < (double)FLT_MAX ? (float)root : FLT_MAX;
}

/* The middle one of at least one value, which it reorders. */
double shoal_middle_value(double *values, int64_t count);
