/* How well predictions match a table's target. */
#pragma once

#include "algorithms/algorithm.h"

typedef struct shoal_scores {
    shoal_record record;
    int64_t classes;
    int64_t *confusion; /* classes x classes, the true class by row; NULL for numbers */
} shoal_scores;

/* Collective. Scores an algorithm's prediction for an encoded table, into `scores->record.arena`:
 * accuracy, log_loss and auc for classes; rmse, mae, r2 and sign_accuracy for numbers; and the
 * algorithm's own measures. A measure that is undefined for these rows is left out. */
SHOAL_CHECKED shoal_status shoal_score(const shoal_algorithm *algorithm, const void *learned,
                                       const shoal_table *table, shoal_scores *scores);
