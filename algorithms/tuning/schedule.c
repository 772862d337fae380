#include "algorithms/tuning/schedule.h"

#include "algorithms/columns/profile.h"
#include "mpi/messages.h"
#include "mpi/table_gather.h"

#include <stdlib.h>

enum { MOST_COPIED_BYTES = 64 << 20 };

shoal_status shoal_plan_sharing(shoal_search *search) {
    shoal_world *world = search->arena->world;
    const shoal_rows *rows = &search->table.source.whole;
    const int64_t values = shoal_row_start(rows, rows->count) - shoal_row_start(rows, 0);
    const size_t size = shoal_type_bytes(rows->type) + (rows->starts ? sizeof *rows->indices : 0);
    if (search->sharing == SHOAL_SHARE_BY_SIZE)
        search->sharing = shoal_total(world, values) * (int64_t)size <= MOST_COPIED_BYTES
                              ? SHOAL_SHARE_FITS
                              : SHOAL_SHARE_ROWS;
    if (search->sharing == SHOAL_SHARE_ROWS || world->size == 1)
        return SHOAL_OK;
    shoal_parcel folds;
    TRY(shoal_concatenate(search->arena, search->folds.of_row, rows->count, sizeof(int32_t),
                          &folds));
    search->copied_folds = folds.items;
    return shoal_table_gather(search->arena, &search->table, &search->copy);
}

static int by_fold(const void *one, const void *other) {
    const shoal_batch *a = one, *b = other;
    return (int)(a->fold != b->fold ? a->fold - b->fold : a->candidates[0] - b->candidates[0]);
}

static int costliest_first(const void *one, const void *other) {
    const shoal_batch *a = one, *b = other;
    return a->cost != b->cost ? (a->cost < b->cost) - (a->cost > b->cost) : by_fold(one, other);
}

/* In trials. A wave is taken to be as far on as the first rank's group is. */
typedef struct progress {
    const shoal_listener *listener;
    int64_t before, in_wave, total;
} progress;

static progress progress_before(const shoal_search *search, const shoal_batch *batches,
                                int64_t count) {
    progress self = {search->arena->world->listener,
                     .total = search->folds.count * search->candidates.count};
    for (int64_t at = 0; at < self.total; at++)
        self.before += search->trials[at].is_done;
    for (int64_t at = 0; at < count; at++)
        self.in_wave += batches[at].count;
    return self;
}

static void tell_progress(const progress *self, int64_t done, int64_t count) {
    if (self->listener)
        self->listener->progress(
            "fits", shoal_min(self->before + self->in_wave * done / count, self->total),
            self->total);
}

/* Each fold is cut once, for all of the group's batches on it. */
static shoal_status run_in_group(shoal_search *search, shoal_world *group, shoal_batch *batches,
                                 int64_t count, const progress *told) {
    shoal_table table = search->table;
    shoal_folds folds = search->folds;
    if (group != search->arena->world) {
        table = shoal_table_share(group, &search->copy);
        folds.of_row = search->copied_folds + table.rows.first;
    }
    qsort(batches, (size_t)count, sizeof *batches, by_fold);
    for (int64_t at = 0; at < count;) {
        SHOAL_SCRATCH(scratch, group);
        const int64_t fold = batches[at].fold;
        shoal_table training = table, validation;
        if (fold < folds.count)
            TRY(shoal_cut_fold(scratch, &table, &folds, fold, &training, &validation));
        if (!(search->candidates.items->algorithm->traits & SHOAL_LEARNS_RATINGS))
            TRY(shoal_profile_table(scratch, &training));
        for (; at < count && batches[at].fold == fold; at++) {
            tell_progress(told, at, count);
            shoal_try_batch(search, group, &batches[at], &training,
                            fold < folds.count ? &validation : NULL);
        }
    }
    return SHOAL_OK;
}

static shoal_status share_outcomes(shoal_search *search) {
    shoal_world *world = search->arena->world;
    SHOAL_SCRATCH(scratch, world);
    const int64_t candidates = search->candidates.count;
    shoal_failure *own = SHOAL_NEW(scratch, shoal_failure, candidates);
    TRY(shoal_agree(world));
    /* A trial is zero on each rank that has not heard of it. */
    shoal_allreduce(world, search->trials,
                    (search->folds.count + 1) * candidates * (int64_t)sizeof(shoal_trial),
                    SHOAL_UINT8, SHOAL_OR);
    int64_t count = 0;
    for (int64_t candidate = 0; candidate < candidates; candidate++)
        if (search->failures[candidate].status != SHOAL_OK)
            own[count++] = search->failures[candidate];
    shoal_parcel all;
    TRY(shoal_concatenate(scratch, own, count, sizeof *own, &all));
    for (int64_t i = 0; i < all.count; i++)
        shoal_keep_failure(search, (const shoal_failure *)all.items + i);
    return SHOAL_OK;
}

/* Each batch, the costliest first, goes to the group that has the least to do. */
static shoal_status run_wave(shoal_search *search, shoal_batch *batches, int64_t count,
                             int64_t groups) {
    shoal_world *world = search->arena->world;
    SHOAL_SCRATCH(scratch, world);
    double *loads = SHOAL_NEW(scratch, double, groups);
    TRY(shoal_agree(world));
    const progress told = progress_before(search, batches, count);
    const int64_t own_group = world->rank * groups / world->size;
    int64_t own = 0;
    for (int64_t at = 0; at < count; at++) {
        int64_t lightest = 0;
        for (int64_t group = 1; group < groups; group++)
            lightest = loads[group] < loads[lightest] ? group : lightest;
        loads[lightest] += batches[at].cost;
        if (lightest == own_group)
            batches[own++] = batches[at];
    }
    shoal_world part, *group = groups > 1 ? &part : world;
    if (groups > 1)
        shoal_world_split(world, (int)own_group, 0, &part);
    world->listener = NULL; /* each fit would repeat the notes of the last one */
    const shoal_status status = run_in_group(search, group, batches, own, &told);
    world->listener = told.listener;
    if (groups > 1) {
        if (status != SHOAL_OK)
            shoal_fail(world, "%s", part.failure);
        world->bytes_sent += part.bytes_sent;
        world->messages_sent += part.messages_sent;
        shoal_world_close(&part);
    }
    return share_outcomes(search);
}

shoal_status shoal_run_batches(shoal_search *search, shoal_batch *batches, int64_t count) {
    const int64_t ranks = search->copied_folds ? search->arena->world->size : 1;
    qsort(batches, (size_t)count, sizeof *batches, costliest_first);
    /* Batches that do not go evenly round the ranks get several ranks each, so that none waits. */
    const int64_t odd = count % ranks;
    if (odd)
        TRY(run_wave(search, batches, odd, odd));
    return count > odd ? run_wave(search, batches + odd, count - odd, ranks) : SHOAL_OK;
}
