/* The score that a search goes by. */
#pragma once

#include "algorithms/model.h"
#include "mpi/sort.h"

#include <math.h>

#define SHOAL_MEASURE_NAMES                                                                        \
    "auto|accuracy|log_loss|auc|precision|recall|f1|rmse|mae|r2|sign_accuracy|recall_at_10|"       \
    "ndcg_at_10|silhouette|inertia"

/* What must be worked out to get a measure. */
typedef enum shoal_scorer {
    SHOAL_BY_ONE_PASS,
    SHOAL_BY_PROBABILITY,
    SHOAL_BY_RANKING,
    SHOAL_BY_CLASS,
    SHOAL_BY_MODEL,       /* from here on, predictions alone do not give it */
    SHOAL_BY_RECOMMENDING /* unseen items, so the training rows have no score */
} shoal_scorer;

typedef struct shoal_measure {
    const char *name;
    unsigned kinds; /* of target that it suits */
    shoal_scorer scorer;
    bool is_higher_better;
} shoal_measure;

/* A key that sorts the best score first, and NaN last. */
static inline uint64_t shoal_key_of_score(double score, bool is_higher_better) {
    return isnan(score) ? UINT64_MAX : shoal_key_of_number(is_higher_better ? -score : score);
}

/* Local. The measure of that name, or for "auto" the usual one. NULL with a noted misuse if it does
 * not suit the table, whose target is settled. */
const shoal_measure *shoal_choose_measure(shoal_arena *arena, const char *name,
                                          const shoal_table *table, bool is_ratings);

/* Collective. The value that `evaluate` would give, or NaN where these rows have none. */
SHOAL_CHECKED shoal_status shoal_take_measure(shoal_world *world, const shoal_measure *measure,
                                              const shoal_model *model, const shoal_table *table,
                                              shoal_prediction prediction, double *value);
