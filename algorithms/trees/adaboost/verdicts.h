/* What AdaBoost's trees say together: the class with most votes, or the weighted median number.
 * Every function is collective. */
#pragma once

#include "algorithms/trees/walking/stages.h"

/* A shoal_algorithm's `predict`. The softmax of the classes' votes gives their probabilities. */
SHOAL_CHECKED shoal_status shoal_predict_adaboost(shoal_arena *arena, const void *model,
                                                  const shoal_table *table,
                                                  shoal_prediction *prediction);

/* Adds to the history the scores of the first tree, the first two, and so on, for the training rows
 * and any validation rows. It takes each row down each tree once, a few rows at a time, so no
 * row's votes are kept. */
SHOAL_CHECKED shoal_status shoal_score_rounds(shoal_fitting *fitting, const shoal_ensemble *model);

/* Collective. Predicts for each candidate by the model's first trees. */
SHOAL_CHECKED shoal_status shoal_sweep_rounds(const shoal_fitting *fitting,
                                              const shoal_sweep *sweep, const shoal_ensemble *model,
                                              shoal_stage *stages);
