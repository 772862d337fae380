/* The scores of a classifier that are too costly, or too many, to keep for every iteration. Every
 * function is collective. */
#pragma once

#include "algorithms/scores/scores.h"

/* Adds `auc`: with more than two classes, the mean of each against the rest. Sets `roc`,
 * where a class with no rows has all zeros. */
SHOAL_CHECKED shoal_status shoal_score_ranking(const shoal_table *table,
                                               const shoal_prediction *prediction,
                                               shoal_scores *scores);

/* Sets `by_class`, and adds precision, recall and f1: the positive class's of two, and otherwise
 * the means over the classes. */
SHOAL_CHECKED shoal_status shoal_score_each_class(const shoal_table *table,
                                                  const int32_t *predicted, int32_t positive,
                                                  shoal_scores *scores);
