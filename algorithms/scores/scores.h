/* How well predictions match a table's target. */
#pragma once

#include "algorithms/algorithm.h"
#include "algorithms/scores/auc.h"

enum { SHOAL_PRECISION, SHOAL_RECALL, SHOAL_F1, SHOAL_CLASS_MEASURES };
extern const char *const shoal_class_measure_names[SHOAL_CLASS_MEASURES];

typedef struct shoal_class_scores {
    double of[SHOAL_CLASS_MEASURES]; /* NaN where undefined */
} shoal_class_scores;

typedef struct shoal_importance {
    const char *column;
    double mean, deviation; /* of the fall in the score, over the repeats */
} shoal_importance;

/* Start from {.record.arena = ...}, which owns the arrays. Each is NULL unless it was asked for. */
typedef struct shoal_scores {
    shoal_record record;
    int64_t classes;
    int64_t *confusion; /* classes x classes, the true class by row */
    shoal_class_scores *by_class;
    int64_t importance_count;
    shoal_importance *importance;
    int64_t curves; /* one for each class, or a single one: the later of two, or the mean of many */
    shoal_roc *roc;
    int64_t sample_count;
    double *sample_actual, *sample_predicted;
} shoal_scores;

/* Local. Leaves out a measure that is undefined for these rows. */
void shoal_add_score(shoal_scores *scores, const char *name, double value);

/* Collective. A power of two near the largest error among the rows with weight, so that squares in
 * that unit neither overflow nor vanish. Without predictions, it is near the largest target. It is
 * 1 for classes. */
double shoal_unit_of_errors(shoal_world *world, const shoal_table *table, const double *predicted);

/* Collective. The scores that take one pass: accuracy, log_loss and the confusion matrix for
 * classes; rmse, mae and r2 for numbers; sign_accuracy for ratings. */
SHOAL_CHECKED shoal_status shoal_score_prediction(const shoal_table *table,
                                                  const shoal_prediction *prediction,
                                                  unsigned traits, shoal_scores *scores);

/* Collective. For a prediction of numbers, keeps a few thousand evenly spaced rows to plot. */
SHOAL_CHECKED shoal_status shoal_sample_prediction(const shoal_table *table,
                                                   const shoal_prediction *prediction,
                                                   shoal_scores *scores);
