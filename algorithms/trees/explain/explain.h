/* Each column's contribution to the sums of a tree model. */
#pragma once

#include "algorithms/trees/model/ensemble.h"

/* Collective. Both are a shoal_algorithm's `explain`. This is for the mean of the trees, weighted
 * by their votes. */
SHOAL_CHECKED shoal_status shoal_explain_mean(shoal_arena *arena, const void *model,
                                              const shoal_table *table,
                                              shoal_explanation *explanation);

/* For sums that are a number, the later of two classes' log-odds, or the scores of a softmax. */
SHOAL_CHECKED shoal_status shoal_explain_scores(shoal_arena *arena, const void *model,
                                                const shoal_table *table,
                                                shoal_explanation *explanation);
