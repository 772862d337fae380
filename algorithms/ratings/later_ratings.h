/* Ratings that a trained ALS model has not learned from. `raw` is a table as it was read, and every
 * function is collective. */
#pragma once

#include "algorithms/model.h"
#include "algorithms/ratings/ratings.h"
#include "algorithms/ratings/recommend.h"

/* Groups a table that was encoded for the model, less the rows with an unknown user or item. With
 * none left, `ratings` is all zeros. */
SHOAL_CHECKED shoal_status shoal_group_known_ratings(shoal_arena *arena,
                                                     const shoal_als_model *model,
                                                     const shoal_table *encoded,
                                                     shoal_ratings *ratings);

/* Gives each user of `raw` the factors that are best for the model's items, and recommends from
 * those. The users in `best` are positions among `users`. */
SHOAL_CHECKED shoal_status shoal_recommend_to_new_users(shoal_arena *arena,
                                                        const shoal_model *model,
                                                        const shoal_table *raw, int64_t top,
                                                        shoal_labels *users,
                                                        shoal_best_items *best);

/* Adds recall_at_TOP and ndcg_at_TOP, if any user has a relevant item that is unseen. */
SHOAL_CHECKED shoal_status shoal_score_recommendations(shoal_world *world, const shoal_model *model,
                                                       const shoal_table *raw, int64_t top,
                                                       shoal_scores *scores);
