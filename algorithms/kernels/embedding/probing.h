/* The steps of an approximate search around its products: coding rows, choosing cells, and picking
 * the least of some candidates without a heap. Arrays are padded to a multiple of SHOAL_PANEL. */
#pragma once

#include "algorithms/kernels/distances/tiles.h"
#include "mpi/table.h"

/* A column of all points, as the upper halves of float32 values, and a query's value in it. */
typedef struct shoal_full_term {
    const uint16_t *halves;
    float factor;
} shoal_full_term;

typedef struct shoal_probing_kernels {
    /* (row - origin) scale for one dense row. */
    void (*locate)(const shoal_rows *rows, int64_t row, const double *origin, double scale,
                   float *spot);

    /* Squared distances in float32 to some float32 points of at least SHOAL_PANEL columns. */
    void (*measure)(const float *query, const shoal_rows *points, const int32_t *rows,
                    int64_t count, double *squares);

    void (*subtract)(const float *a, const float *b, int64_t count, float *gaps);

    /* As `encode` of tiles.h, but gives the byte codes of sift.h. */
    void (*encode_bytes)(const float *rows, int64_t count, int64_t stride, int32_t largest_byte,
                         const shoal_codes *codes);

    /* For `count` points from `first`, both multiples of 64: lengths - 2 (products + terms). */
    void (*score_terms)(const float *squared_lengths, const float *products,
                        const shoal_full_term *terms, int64_t term_count, int64_t first,
                        int64_t count, float *scores);

    /* The least score that is above `floor`, or infinity. */
    float (*least_above)(const float *scores, int64_t count, float floor);

    /* Lists the places of the scores in (floor, ceiling], and gives how many. */
    int64_t (*list_between)(const float *scores, int64_t count, float floor, float ceiling,
                            uint16_t *places);

    /* Moves from `fewest` to `most` of the least squares, which are finite and not negative, to the
     * front with their rows. Gives how many, and a `bar` that parts them from the rest. */
    int64_t (*keep_least)(float *squares, int32_t *rows, int64_t count, int64_t fewest,
                          int64_t most, float *bar);

    /* For each square, how many are less. */
    void (*count_less)(const double *squares, int64_t count, int64_t *less);
} shoal_probing_kernels;

SHOAL_DECLARE_KERNELS(probing);
