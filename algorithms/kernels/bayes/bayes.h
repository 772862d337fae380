/* The vector loops of naive Bayes. A gap adds nothing. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "mpi/table.h"

enum { SHOAL_BAYES_PADDING = 8 }; /* every `stride` here is a multiple of it */

/* Each array is classes x stride. Sums are of x - pivot, where the pivot is the first value met. */
typedef struct shoal_class_sums {
    int64_t stride;
    double *weight, *pivot, *sum, *squares;
    bool takes_signs; /* a value counts as 1 if it is positive, and otherwise as 0 */
} shoal_class_sums;

/* A value x adds constant + slope x + step [x > 0] - ((x - centre) scale)^2 to a class's score.
 * Each array is classes x stride. */
typedef struct shoal_class_terms {
    int64_t classes, stride;
    double *constant, *slope, *step, *centre, *scale;
} shoal_class_terms;

/* From column `first` on, a value x > 0 adds its column's slopes times x, or times 1 where the
 * column's kind is `counts_once`. */
typedef struct shoal_count_terms {
    int64_t classes, first;
    const uint8_t *kinds;
    uint8_t counts_once;
    double *slopes; /* those columns x classes, and then 2 x SHOAL_BAYES_PADDING more */
} shoal_count_terms;

/* What is true of all the stored values of some sparse rows. */
typedef struct shoal_stored_survey {
    bool are_ones, are_fractions; /* from 0 to 1 */
    bool are_small_counts;        /* whole, from 0 to 2^20 */
} shoal_stored_survey;

typedef struct shoal_bayes_kernels {
    shoal_stored_survey (*survey)(const shoal_rows *rows);
    /* Takes dense rows; `weights` may be NULL. Tells whether a value was negative. */
    bool (*add)(const shoal_rows *rows, const int32_t *labels, const double *weights,
                const shoal_class_sums *sums);
    /* Adds to `scores`, which is rows x classes, for `count` rows that lie `stride` apart. */
    void (*score)(const double *rows, int64_t count, const shoal_class_terms *terms,
                  double *scores);
    /* The same for dense or sparse rows as they are. */
    void (*score_counts)(const shoal_rows *rows, const shoal_count_terms *terms, double *scores);
} shoal_bayes_kernels;

SHOAL_DECLARE_KERNELS(bayes);
