/* What a trained ALS model recommends. Every function is collective unless it says otherwise. */
#pragma once

#include "algorithms/ratings/als.h"
#include "algorithms/ratings/best_items.h"

/* Local. */
static inline shoal_offer shoal_offer_of(const shoal_als_model *model) {
    return (shoal_offer){model->item_count, model->rank, model->item_factors, model->item_biases};
}

/* Completes an audience whose `count` and `users` are set, to users of the model that rise across
 * the ranks too. */
SHOAL_CHECKED shoal_status shoal_recall_users(shoal_arena *arena, const shoal_als_model *model,
                                              shoal_audience *audience);

/* For the users with these ids, or for all if there are none. Unknown ones are counted in a
 * warning. */
SHOAL_CHECKED shoal_status shoal_recommend(shoal_arena *arena, const shoal_als_model *model,
                                           const shoal_list *ids, int64_t top,
                                           shoal_best_items *best);

/* The other items by the cosine of their factors with this one's, which stands as the user. */
SHOAL_CHECKED shoal_status shoal_find_similar(shoal_arena *arena, const shoal_als_model *model,
                                              const char *id, int64_t top, shoal_best_items *best);
