/* Candidates' predictions of the rows that they were not fitted to. They stay on the ranks that
 * made them until one candidate's are scored, for all folds together. */
#pragma once

#include "algorithms/model.h"
#include "algorithms/tuning/folds.h"

typedef struct shoal_pool shoal_pool;

/* Local. What one candidate's take on all ranks together. */
int64_t shoal_pooled_bytes(const shoal_table *table);

/* Local; NULL with a noted failure when memory runs out. */
shoal_pool *shoal_new_pool(shoal_arena *arena, const shoal_table *table, const shoal_folds *folds,
                           int64_t candidates);

/* Local. `validation` is this rank's share of the fold's rows. Notes a lack of memory. */
void shoal_keep_prediction(shoal_pool *pool, int64_t fold, int64_t candidate,
                           const shoal_table *validation, const shoal_prediction *prediction);

/* Collective. Saves or restores a candidate's predictions of a fold. */
void shoal_list_pooled(shoal_state *state, shoal_pool *pool, int64_t fold, int64_t candidate);

/* Collective. Adds the candidate's scores to the model's, as those of validation rows. */
SHOAL_CHECKED shoal_status shoal_score_pool(const shoal_pool *pool, int64_t candidate,
                                            shoal_model *model);
