/* Permutation importance (Breiman, 2001): how far a model's score falls when one column's values
 * are shuffled among the rows. It costs a prediction for each column and repeat, and holds the
 * table twice. All the words of a text count as one column. */
#pragma once

#include "algorithms/model.h"

/* Collective. Sets `scores->importance` from an encoded table that `scores` already has the scores
 * of. The score is accuracy or r2. */
SHOAL_CHECKED shoal_status shoal_permute_columns(const shoal_model *model, const shoal_table *table,
                                                 int64_t repeats, uint64_t seed,
                                                 shoal_scores *scores);
