#include "algorithms/ratings/recommend.h"

#include "mpi/messages.h"
#include "mpi/shared.h"

#include <inttypes.h>
#include <string.h>

/* Copies what this rank holds of the wanted users' seen items, and counts it for each rank. */
static void pack_seen(const shoal_als_model *model, const shoal_parcel *wanted, int ranks,
                      int32_t *packed, int64_t *counts) {
    const int32_t *next = wanted->items;
    int64_t user = 0, start = -model->seen.first;
    for (int rank = 0; rank < ranks; rank++)
        for (int64_t left = wanted->counts[rank]; left > 0; left--, next++) {
            while (user < *next)
                start += model->seen_counts[user++];
            const int64_t from = shoal_max(start, 0);
            const int64_t count =
                shoal_min(start + model->seen_counts[user], model->seen.local) - from;
            if (count <= 0)
                continue;
            memcpy(packed, model->seen_items + from, (size_t)count * sizeof *packed);
            packed += count;
            counts[rank] += count;
        }
}

shoal_status shoal_recall_users(shoal_arena *arena, const shoal_als_model *model,
                                shoal_audience *audience) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    int32_t *packed = SHOAL_NEW(scratch, int32_t, model->seen.local);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    int64_t *starts = SHOAL_NEW(arena, int64_t, audience->count + 1);
    TRY(shoal_agree(world));
    shoal_parcel wanted, seen;
    TRY(shoal_concatenate(scratch, audience->users, audience->count, sizeof(int32_t), &wanted));
    pack_seen(model, &wanted, world->size, packed, counts);
    TRY(shoal_exchange(arena, packed, counts, sizeof *packed, &seen));
    for (int64_t at = 0; at < audience->count; at++)
        starts[at + 1] = starts[at] + model->seen_counts[audience->users[at]];
    audience->factors = model->user_factors;
    audience->biases = model->user_biases;
    audience->mean = model->mean;
    audience->seen_starts = starts;
    audience->seen = seen.items;
    return SHOAL_OK;
}

/* Lists the users in their order, each once, and gives their number. `users` starts as zeros. */
static int64_t choose_users(shoal_world *world, const shoal_als_model *model, const shoal_list *ids,
                            int32_t *users) {
    int64_t unknown = 0, count = 0;
    const char *example = "";
    for (int64_t at = 0; at < ids->count; at++) {
        const int64_t user = shoal_find_composed(world, &model->users, ids->items[at]);
        if (user >= 0)
            users[user] = 1;
        else if (unknown++ == 0)
            example = ids->items[at];
    }
    for (int64_t user = 0; user < model->user_count; user++)
        if (users[user] || !ids->count)
            users[count++] = (int32_t)user;
    if (!count)
        shoal_fail(world,
                   "the model has none of these users, such as '%.60s'; for new users, "
                   "give a file of their ratings",
                   example);
    else if (unknown)
        shoal_warn(world, "left out %" PRId64 " %s unseen in training, such as '%.60s'", unknown,
                   unknown == 1 ? "user" : "users", example);
    return count;
}

shoal_status shoal_recommend(shoal_arena *arena, const shoal_als_model *model,
                             const shoal_list *ids, int64_t top, shoal_best_items *best) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    int32_t *users = SHOAL_NEW(scratch, int32_t, model->user_count);
    TRY(shoal_agree(world));
    const shoal_partition own = shoal_own_partition(world, choose_users(world, model, ids, users));
    TRY(shoal_agree(world));
    shoal_audience audience = {.count = own.local, .users = users + own.first};
    TRY(shoal_recall_users(scratch, model, &audience));
    const shoal_offer offer = shoal_offer_of(model);
    return shoal_find_best_items(arena, &offer, &audience, top, best);
}

shoal_status shoal_find_similar(shoal_arena *arena, const shoal_als_model *model, const char *id,
                                int64_t top, shoal_best_items *best) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const int64_t rank = model->rank;
    int32_t item = (int32_t)shoal_find_composed(world, &model->items, id);
    float *directions = SHOAL_NEW_SHARED(scratch, float, model->item_count *rank);
    if (item < 0)
        shoal_fail(world, "the model has no item '%.60s'", id);
    TRY(shoal_agree(world));
    const shoal_partition own =
        shoal_partition_of(model->item_count, world->node_rank, world->node_size);
    for (int64_t row = own.first; row < own.first + own.local; row++) {
        const float *factors = model->item_factors + row * rank;
        const double length = shoal_length_of_factors(factors, rank);
        for (int64_t at = 0; at < rank && length > 0; at++)
            directions[row * rank + at] = (float)((double)factors[at] / length);
    }
    shoal_shared_barrier(world);
    const shoal_offer offer = {model->item_count, rank, .factors = directions};
    const shoal_audience itself = {.count = world->rank == 0,
                                   .users = &item,
                                   .factors = directions,
                                   .seen_starts = (int64_t[]){0, 1},
                                   .seen = &item};
    return shoal_find_best_items(arena, &offer, &itself, top, best);
}
