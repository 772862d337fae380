/* Naive Bayes: P(class | row) is proportional to P(class) times a likelihood for each column that
 * is not a gap. Training is one pass of sums by class, and a prediction costs values x classes.
 *
 * The first `plain` columns are visited in every row. Those after them, the words or all of a
 * sparse table, are counts or flags and are visited only where a value is stored. */
#pragma once

#include "algorithms/algorithm.h"

typedef enum shoal_bayes_kind {
    SHOAL_NO_KIND, /* as an option, auto; in a model, a column that tells nothing */
    SHOAL_GAUSSIAN,
    SHOAL_MULTINOMIAL,
    SHOAL_BERNOULLI,
    SHOAL_CATEGORICAL,
} shoal_bayes_kind;

typedef struct shoal_bayes_model {
    int64_t classes, columns, plain, levels;
    double *prior;
    uint8_t *kinds;
    double *mean, *variance;
    int64_t *level_ends;  /* by plain column; only a categorical one has levels */
    double *first_levels; /* by plain column: the value of its first level; the rest count up */
    double *level_chances;
} shoal_bayes_model;

static inline int64_t shoal_levels_before(const shoal_bayes_model *model, int64_t column) {
    return column ? model->level_ends[column - 1] : 0;
}

/* A value's row of `level_chances`, or -1. */
static inline int64_t shoal_level_of(const shoal_bayes_model *model, int64_t column, double x) {
    const int64_t start = shoal_levels_before(model, column);
    const double place = x - model->first_levels[column];
    const bool is_known = place >= 0 && place < (double)(model->level_ends[column] - start) &&
                          place == (double)(int64_t)place;
    return is_known ? start + (int64_t)place : -1;
}

/* Local. The first `plain` columns of some rows, `stride` values apart. */
void shoal_copy_plain_columns(const shoal_rows *rows, int64_t plain, double *out, int64_t stride);

/* Collective. A shoal_algorithm's `predict`. */
SHOAL_CHECKED shoal_status shoal_predict_bayes(shoal_arena *arena, const void *learned,
                                               const shoal_table *table,
                                               shoal_prediction *prediction);
