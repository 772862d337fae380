/* How well predictions match a table's target. */
#pragma once

#include "algorithms/algorithm.h"

typedef struct shoal_scores {
    shoal_record record;
    int64_t classes;
    int64_t *confusion; /* classes x classes, the true class by row; NULL if there is none */
} shoal_scores;

/* Collective. Scores an algorithm's prediction for an encoded table, into `scores->record.arena`:
 * accuracy and log_loss for classes; rmse, mae and r2 for numbers; sign_accuracy for ratings; and
 * the algorithm's own measures. A measure that is undefined for these rows is left out. */
SHOAL_CHECKED shoal_status shoal_score(const shoal_algorithm *algorithm, const void *learned,
                                       const shoal_table *table, shoal_scores *scores);
